/* Parses formulas: infix, as in "({a} + N1) * 2", or postfix with bars, as in "N0|N1|+|". */
#pragma once

#include "formula/formula.h"

enum {
    FORMULA_NAME_MAX = 1023,
    FORMULA_ERROR_MAX = 128
};

/* Returns the number of the term for {name}, or for N3 (`name` is NULL). Negative if it has none.
 */
typedef int formula_term_lookup(const char *name, size_t index, void *context);

/* Gives a formula for free(). Or returns an error, with the reason in `error` unless that is NULL.
 */
int formula_compile(struct formula **formula, const char *text, formula_term_lookup *lookup,
                    void *context, char error[FORMULA_ERROR_MAX]);

/* For a caller whose operands may be formulas themselves. Start from zeros. */
struct formula_builder {
    struct formula_step steps[FORMULA_STEPS_MAX];
    size_t step_count;

    /* Emits the steps of {name}, or of N3 (`name` is NULL). */
    int (*emit_operand)(struct formula_builder *builder, const char *name, size_t index);

    char error[FORMULA_ERROR_MAX]; /* why a call failed; "" if emit_operand() refused an operand */
};

/* These return 0, or an error. */
int formula_emit(struct formula_builder *builder, struct formula_step step);
int formula_parse(struct formula_builder *builder, const char *text);

/* One allocation, for free(). NULL if memory ran out. */
struct formula *formula_finish(const struct formula_builder *builder);
