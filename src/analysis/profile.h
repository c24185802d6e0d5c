/* Calls, time and counts of each region or codelet on each track, and the sums of the samples. */
#pragma once

#include "trace/model/trace.h"

/* No sum of a file's counts overflows it. An arena aligns to 8 bytes. */
__extension__ typedef __int128 wide __attribute__((aligned(8)));

struct amount {
    wide inclusive; /* a call inside another of the same name counts once */
    wide exclusive;
    uint64_t measured_calls;
    bool is_estimate;
    bool lacks_exclusive; /* an inner region had no count */
};

struct usage {
    const struct slice_kind *kind;
    const struct track *track;
    uint64_t calls;
    uint64_t unfinished_calls; /* which count for nothing else */
    struct buffer amounts;     /* struct amount: the time, and then by the counters' indexes */
    size_t innermost;          /* the depth of the frame in which it is open, or 0 */
};

enum {
    TIME_AMOUNT = 0
};

static inline size_t amount_index(const struct counter *counter)
{
    return 1 + (size_t)counter->index;
}

#define AMOUNT_AT(amounts, index)                                                                  \
    ((struct amount *)buffer_item_at(amounts, index, sizeof(struct amount)))

/* The samples of one counter on one track. */
struct sampling {
    const struct counter *counter;
    const struct track *track;
    wide sum;
    double integral; /* of the count over the nanoseconds */
    int64_t highest;
    int64_t first_ns;
    wide measured_ns;
    bool has_gap, is_estimate;
};

/* Start from zeros. */
struct profile {
    struct arena arena;
    struct buffer usages;    /* struct usage * */
    struct buffer samplings; /* struct sampling * */
    struct id_map usages_by_key, samplings_by_key;
    struct id_map stacks_by_track;
    struct buffer stacks; /* struct stack * */
};

/* For one batch at a time. */
void profile_take(struct profile *profile, const struct batch *batch);

void profile_free(struct profile *profile);
