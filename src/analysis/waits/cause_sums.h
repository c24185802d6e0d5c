/* Adds weights up by group and cause, and finds the line and the region that have most of each. */
#pragma once

#include "analysis/waits/waiting_profile.h"

struct cause_sum {
    uint32_t group;
    struct cause cause;
    const struct slice_kind *region;
    int rank;
    double weight_ns;
};

/* Whether cause_sums_reduce() would add them up. */
bool cause_sums_are_alike(const struct cause_sum *one, const struct cause_sum *other);

/* Leaves one for each group and cause's name: by rising group, and then by falling weight. Its
 * location, region and rank are each those with the most weight. */
void cause_sums_reduce(struct buffer *sums);
