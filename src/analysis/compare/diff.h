/* Compares the runs before a change with those after it, and judges their costs. */
#pragma once

#include "analysis/compare/join.h"

struct diff_request {
    const char *names[2]; /* of the sides, as the user gave them */
    size_t before_count;  /* the join's first runs; the rest are after */
    struct buffer wanted; /* const char *: the measures to compare; empty for the usual ones */
    bool omits_unchanged; /* of the costs, those that are not judged */
    bool is_gate;
    double threshold; /* 0.05 for 5% */
    int64_t noise_floor_ns;
};

struct diff_outcome {
    enum {
        DIFF_PASSES,
        DIFF_FAILS,
        DIFF_CANNOT_JUDGE
    } verdict;
    const char *reason; /* unless it passes; the document keeps it */
};

/* Fills the join's document. */
struct diff_outcome diff_describe(struct join *join, const struct diff_request *request);
