/* A parsed formula and its evaluation: + - * /, max(), partial(), numbers and terms. */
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
    bool is_whole; /* has no division and no fractions, so integers give the exact result */
    const char *text;
    const struct formula_step *steps;
};

/* TALLY_UNMEASURED for a division by zero, or an overflow. Safe in a signal handler. */
enum tally_quality formula_evaluate(const struct formula *formula, const int64_t *terms,
                                    int64_t *value);

/* The same in floating point. The value is NaN if a term is NaN, or after a division by zero. */
enum tally_quality formula_evaluate_doubles(const struct formula *formula, const double *terms,
                                            double *value);

/* Whether its last step is partial(). */
bool formula_is_partial(const struct formula *formula);
