/* What repeats say of a measurement, and how much of a change may be noise.
 *
 * Interference only ever adds to a time or a count, often little and now and then a lot. So a
 * repeat is modelled as the true value plus an exponential delay. The lowest repeat then estimates
 * the true value, and how far the others lie above it tells the size of the delays. */
#pragma once

#include "analysis/compare/join.h"

struct estimate {
    struct cell lowest; /* has no value unless every repeat has one */
    long double highest;
    size_t count;
    long double delay_sum; /* of the repeats, over the lowest */
    size_t delay_count;    /* the degrees of freedom of that sum */
};

/* A repeat that lacks a row which others have never got there, and counts as 0. */
struct estimate estimate_make(const struct join *join, const struct joined_row *row,
                              const struct measure *measure, struct repeats repeats);

/* How far the highest repeat is above the lowest, as a share of that. Empty for a single run. */
struct cell estimate_spread(const struct estimate *estimate);

/* By how much noise alone may put `after` above `before`, such that among `test_count` comparisons
 * it goes further in any with a chance of 5% at most. 0 for single runs. */
long double noise_margin(const struct estimate *before, const struct estimate *after,
                         size_t test_count);
