/* A run's profile, summed over threads and ranks. */
#pragma once

#include "analysis/summary.h"
#include "report/sheet.h"

/* The sum of some usages of one region. */
struct total {
    struct usage sum; /* its track is that of the thread with the most time */
    size_t thread_count;
    wide longest_thread_ns;
};

struct region {
    struct total all;
    size_t first_rank, rank_count; /* among the `by_rank` */
    wide critical_ns;
};

struct totals {
    const struct summary *summary;
    struct buffer regions;  /* struct region, by falling exclusive time */
    struct buffer by_rank;  /* struct total */
    struct buffer counters; /* const struct counter *, that regions have and that add up */
    struct buffer gauges;   /* likewise, that do not */
    wide exclusive_ns;
    bool lacks_nesting; /* then elapsed_ns is that of one region */
    wide elapsed_ns;    /* where there are no times: the most that a thread spent in regions */
};

void totals_make(struct totals *totals, const struct summary *summary);
void totals_free(struct totals *totals);

/* All zero if it has none. */
struct amount total_amount(const struct total *total, size_t index);

static inline wide total_ns(const struct total *total)
{
    return total_amount(total, TIME_AMOUNT).inclusive;
}

static inline const struct total *region_ranks(const struct totals *totals,
                                               const struct region *region)
{
    return BUFFER_ITEMS(&totals->by_rank, struct total) + region->first_rank;
}

struct cell counter_cell(const struct counter *counter, long double count,
                         enum certainty certainty);
struct cell total_cell(const struct total *total, const struct counter *counter, bool is_exclusive);

/* What some samples of a counter come to: their sum, or a gauge's mean. */
struct sampled {
    struct cell value;
    struct cell highest; /* of a gauge */
};

/* One for each counter, by its index; to be freed. The samplings are of `rank_count` ranks. */
struct sampled *sum_samples(const struct summary *summary, struct sampling *const *samplings,
                            size_t count, size_t rank_count);
struct sampled *sum_all_samples(const struct summary *summary);
