/* Levels and counters over time, each in a fixed number of buckets that widen as time goes on. */
#pragma once

#include "trace/model/trace.h"

struct bucket {
    double integral; /* of the value over the nanoseconds */
    double covered_ns;
    double lowest, highest;
};

struct curve {
    const struct track *track;
    const struct counter *counter;
    bool is_ever_nonzero;
    int64_t bucket_ns;
    struct buffer buckets;

    /* A level holds until its next value. */
    int64_t since_ns;
    double value;
};

struct curves {
    struct buffer list; /* struct curve *, rank after rank; complete when all is read */

    size_t bucket_limit;
    size_t rank_count;
    struct rank_curves *ranks;
};

void curves_open(struct curves *curves, const struct trace *trace);

/* As a sink's `take`. */
void curves_take(struct curves *curves, const struct batch *batch);

void curves_free(struct curves *curves);
