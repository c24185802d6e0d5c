/* A row of the table of waits. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/waits/blame.h"

struct wait_row {
    struct blamed_waits waits;

    /* Any may be NULL. */
    const struct track *waiter, *via, *late;

    struct cause cause; /* what the late one did for most of that time */
    const struct slice_kind *cause_region;
    double cause_share;
    double cause_excess_ns;        /* how much more of it the late one did than the waiter */
    double seen_ns;                /* the sum of what the late one did meanwhile */
    bool has_few_samples;          /* to tell that share */
    const char *site, *cause_line; /* may be NULL */
};

static inline bool is_between_ranks(const struct wait_row *row)
{
    return row->waits.call->slice_kind->category == CATEGORY_MPI;
}

/* Adds a sentence for the waits that cost most, if any costs much. `rows` has the longest first. */
void wait_findings_describe(struct run *run, const struct buffer *rows);
