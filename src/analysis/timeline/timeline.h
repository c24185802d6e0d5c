/* What the page draws over time. Each rank has its share of a fixed number of bars and points. */
#pragma once

#include "analysis/timeline/curves.h"
#include "analysis/timeline/gantt.h"

/* From a worker's first occupation to its last; zeros if it had none. */
struct working_time {
    int64_t begin_ns, end_ns;
};

struct rank_timeline {
    struct gantt gantt;
    struct curves curves;
    struct buffer working_times; /* by the track's index */
};

struct timeline {
    const struct trace *trace;
    struct rank_timeline *ranks; /* by index */
    struct gantt between_ranks;  /* messages, and the critical path */
};

/* When all is read, in the path's order. */
void timeline_mark_critical(struct timeline *timeline, const struct track *worker, int64_t begin_ns,
                            int64_t end_ns);
