/* perf's groups in a list of events: {a,b} or {a,b}:u. If events must be multiplexed, those of a
 * group are counted at the same times. */
#pragma once

#include <tally/tally.h>

/* Each group stands as the sum of its members. A set keeps the terms of a formula together, and
 * counts its members by those. */
struct groups {
    const struct tally_event **sums;
    size_t count;
};

/* Takes the braces out of `*list`, which is NULL or for free(). Returns 0, or logs an error. */
int groups_take(struct groups *groups, char **list);
void groups_free(struct groups *groups);
