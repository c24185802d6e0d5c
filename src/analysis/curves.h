/* Variables and samples over time, each in a fixed number of buckets that widen as time goes on. */
#pragma once

#include "trace/model/trace.h"

struct bucket {
    double integral; /* of the value over the nanoseconds */
    double covered_ns;
    double lowest, highest;
};

struct curve {
    uint32_t track;
    const struct counter *counter; /* NULL for a variable */
    enum variable variable;
    bool is_ever_nonzero;
    int64_t bucket_ns;
    struct buffer buckets;

    /* A variable holds until its next value. */
    int64_t since_ns;
    double value;
};

/* Start from zeros, and `rank_count`. */
struct curves {
    size_t rank_count;
    struct arena arena;
    struct buffer list; /* struct curve * */
    struct id_map by_key;
};

/* For an ENTRY_VARIABLE or an ENTRY_SAMPLE. */
void curves_take(struct curves *curves, const struct entry *entry);
void curves_end(struct curves *curves, const struct trace *trace);
void curves_free(struct curves *curves);
