/* Whether costs have grown: of each one, and of the runs as a whole. */
#pragma once

#include "analysis/compare/diff.h"
#include "analysis/compare/noise.h"

enum verdict {
    VERDICT_NONE,
    VERDICT_NOISE, /* beyond the threshold, but not clearly */
    VERDICT_FAILS,
    VERDICT_NOT_MEASURED,
    VERDICT_NEW,
    VERDICT_GONE,
    VERDICT_COUNT
};

/* One measure of one row, on both sides. */
struct change {
    const struct joined_table *table;
    const struct joined_row *row;
    const struct measure *measure;
    bool is_judged;
    enum verdict verdict;
};

struct gate {
    const struct join *join;
    const struct diff_request *request;
    struct repeats sides[2];
    size_t test_count; /* the judged changes that noise could make fail */
    size_t verdict_counts[VERDICT_COUNT];
    size_t judged_count;
    size_t doubtful_count; /* which pass only because the repeats differ so much */
};

struct estimate gate_estimate(const struct gate *gate, const struct change *change, size_t side);

/* Gives each struct change that is judged its verdict. */
void gate_judge(struct gate *gate, struct buffer *changes);

struct diff_outcome gate_conclude(const struct gate *gate);
