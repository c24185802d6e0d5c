/* A window is the time between two snapshots of a set's meters. This works out its values. */
#pragma once

#include "count/set.h"

/* Where a call wants its results. Either may be NULL. */
struct output {
    struct tally_value *values;
    int64_t *counts;
    bool adds; /* to `counts` */
};

int window_take_snapshot(struct tally_set *set, struct meter *meter, struct snapshot *snapshot);

/* Adds what one meter has counted between two snapshots to its terms' totals. */
void window_add_part(struct total *totals, const struct tally_set *set, const struct part *part,
                     const struct snapshot *begin, const struct snapshot *now);

/* Stores each member's value for the caller. Returns as the public calls do. */
int window_deliver(struct tally_set *set, const struct total *totals, struct output output);

/* A mark is a caller's own start of a window, which resets leave alone: one snapshot per part. */
int window_mark(struct tally_set *set, struct snapshot *mark);

/* Reads the meters, and sums up what each term has counted since the mark, or else in the window.
 */
void window_total_since(struct tally_set *set, const struct snapshot *mark, struct total *totals);
struct tally_value window_member_value(const struct tally_set *set, size_t index,
                                       const struct total *totals);

/* Why that value is unmeasured. */
const char *window_member_loss(const struct tally_set *set, size_t index,
                               const struct total *totals);

/* Folds the ticks that the fast path leaves in a snapshot of this set into its time. */
static inline uint64_t window_enabled_ns(const struct tally_set *set, struct page_clock clock)
{
    if (clock.ticks == 0)
        return clock.origin_ns;
    return clock.origin_ns + user_read_ticks_to_ns(set->access.rate, clock.ticks);
}

/* Two clocks time the snapshots, and may disagree by a few nanoseconds. */
static inline uint64_t window_elapsed(uint64_t begin, uint64_t end)
{
    return end > begin ? end - begin : 0;
}
