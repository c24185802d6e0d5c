/* Arithmetic over counts: + - * /, two functions, numbers, and terms. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tally/tally.h>

enum {
    FORMULA_STEPS_MAX = 255
};

enum {
    STEP_TERM = 'N',
    STEP_NUMBER = '#',
    STEP_MAX = '>',
    STEP_PARTIAL = '?' /* its first operand, which is incomplete unless the second is 0 */
};

struct formula_step {
    char kind; /* STEP_TERM, STEP_NUMBER or an operator */
    unsigned char term;
    double number;
};

/* In postfix order. */
struct formula {
    size_t step_count;
    bool is_whole; /* has no division and no fractions, so it is worked out exactly */
    const char *text;
    const struct formula_step *steps;
};

/* Work space, on the stack. Start from zeros. */
struct formula_builder {
    struct formula_step steps[FORMULA_STEPS_MAX];
    size_t step_count;

    /* Emits the steps of an operand, given as N3 (`name` is NULL) or as {name}. */
    int (*emit_operand)(struct formula_builder *builder, const char *name, size_t index);
};

/* These return 0, or an error with its reason recorded. */
int formula_emit(struct formula_builder *builder, struct formula_step step);

/* Takes infix, as in "({a} + N1) * 2", or postfix with bars, as in "N0|N1|+|". */
int formula_parse(struct formula_builder *builder, const char *text);

/* One allocation, for free(). NULL if memory ran out. */
struct formula *formula_finish(const struct formula_builder *builder);

/* TALLY_UNMEASURED for a division by zero, or an overflow. Safe in a signal handler. */
enum tally_quality formula_evaluate(const struct formula *formula, const int64_t *terms,
                                    int64_t *value);

/* Whether its last step is partial(). */
bool formula_is_partial(const struct formula *formula);
