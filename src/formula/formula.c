#include "formula/formula.h"

#include <math.h>
#include <sys/param.h>

#include "base/util.h"

enum {
    STACK_MAX = FORMULA_STEPS_MAX / 2 + 1
};

/* An intermediate result. Each formula uses one of the two throughout. */
union operand {
    int64_t whole;
    double real;
};

static ALWAYS_INLINE bool apply_whole(char kind, int64_t *left, int64_t right)
{
    if (kind == STEP_MAX) {
        *left = MAX(*left, right);
        return true;
    }
    if (kind == '+')
        return !__builtin_add_overflow(*left, right, left);
    if (kind == '-')
        return !__builtin_sub_overflow(*left, right, left);
    return !__builtin_mul_overflow(*left, right, left);
}

static bool apply_real(char kind, double *left, double right)
{
    if (kind == '/' && right == 0)
        return false;
    if (kind == STEP_MAX)
        *left = MAX(*left, right);
    else if (kind == '+' || kind == '-')
        *left += kind == '+' ? right : -right;
    else
        *left = kind == '*' ? *left * right : *left / right;
    return isfinite(*left);
}

/* The values of the terms: one of the two arrays. */
struct inputs {
    const int64_t *counts;
    const double *reals;
    bool has_reals;
    bool is_whole; /* evaluate in integers */
};

static ALWAYS_INLINE union operand load(const struct formula_step *step, struct inputs inputs)
{
    if (step->kind == STEP_NUMBER)
        return inputs.is_whole ? (union operand){ .whole = (int64_t)step->number }
                               : (union operand){ .real = step->number };
    if (inputs.is_whole)
        return (union operand){ .whole = inputs.counts[step->term] };
    if (!inputs.has_reals)
        return (union operand){ .real = (double)inputs.counts[step->term] };
    return (union operand){ .real = inputs.reals[step->term] };
}

bool formula_is_partial(const struct formula *formula)
{
    return formula->steps[formula->step_count - 1].kind == STEP_PARTIAL;
}

static bool is_zero(union operand operand, bool is_whole)
{
    return is_whole ? operand.whole == 0 : operand.real == 0;
}

static ALWAYS_INLINE enum tally_quality evaluate(const struct formula *formula,
                                                 struct inputs inputs, union operand *result)
{
    union operand stack[STACK_MAX];
    size_t depth = 0;
    enum tally_quality quality = TALLY_EXACT;

    for (size_t i = 0; i < formula->step_count; i++) {
        const struct formula_step *step = &formula->steps[i];

        if (step->kind == STEP_TERM || step->kind == STEP_NUMBER) {
            stack[depth++] = load(step, inputs);
            if (inputs.has_reals && isnan(stack[depth - 1].real))
                return TALLY_UNMEASURED;
            continue;
        }
        if (depth < 2)
            return TALLY_UNMEASURED;

        union operand right = stack[--depth];
        union operand *left = &stack[depth - 1];
        if (step->kind == STEP_PARTIAL) {
            if (is_zero(right, inputs.is_whole))
                continue;
            if (is_zero(*left, inputs.is_whole))
                return TALLY_UNMEASURED;
            quality = TALLY_ESTIMATED;
            continue;
        }
        if (inputs.is_whole ? !apply_whole(step->kind, &left->whole, right.whole)
                            : !apply_real(step->kind, &left->real, right.real))
            return TALLY_UNMEASURED;
    }
    if (depth != 1)
        return TALLY_UNMEASURED;
    *result = stack[0];
    return quality;
}

enum tally_quality formula_evaluate(const struct formula *formula, const int64_t *terms,
                                    int64_t *value)
{
    struct inputs inputs = { .counts = terms, .is_whole = formula->is_whole };
    union operand result;
    enum tally_quality quality = evaluate(formula, inputs, &result);

    if (quality == TALLY_UNMEASURED || (!inputs.is_whole && fabs(result.real) >= 0x1p63))
        return TALLY_UNMEASURED;
    *value = inputs.is_whole ? result.whole : (int64_t)result.real;
    return quality;
}

enum tally_quality formula_evaluate_doubles(const struct formula *formula, const double *terms,
                                            double *value)
{
    union operand result;
    enum tally_quality quality =
        evaluate(formula, (struct inputs){ .reals = terms, .has_reals = true }, &result);

    *value = quality == TALLY_UNMEASURED ? NAN : result.real;
    return quality;
}
