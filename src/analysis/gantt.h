/* What a Gantt chart shows, in bounded memory. When there are too many bars, neighbours that lie
 * within one *grain* of time become one, and the grain doubles for as long as need be. */
#pragma once

#include "trace/model/trace.h"

enum {
    BAR_COUNTS_MAX = 4,
    GANTT_DEPTH_MAX = 16
};

enum row_kind {
    ROW_CALLS,    /* regions of one depth, or tasks */
    ROW_IDLE,     /* of a worker */
    ROW_MESSAGES, /* from one rank to another */
    ROW_CRITICAL  /* the tasks of the critical path on one worker */
};

enum bar_flag {
    BAR_MIXED = 1, /* of several kinds */
    BAR_UNFINISHED = 2,
    BAR_ESTIMATED = 4
};

struct bar {
    int64_t begin_ns, end_ns;
    int64_t covered_ns; /* the sum of its parts' lengths */
    uint64_t part_count;
    int64_t job;                   /* of a single task, or NO_JOB */
    const struct slice_kind *kind; /* of calls; if it is mixed, that of a long part */
    uint32_t flags;
    int64_t counts[BAR_COUNTS_MAX]; /* or NO_COUNT. Messages have their bytes in the first */
};

struct row {
    enum row_kind kind;
    const struct track *track;
    uint32_t other; /* the depth, or the number of the track that the messages go to */
    struct buffer bars;
};

struct gantt {
    struct buffer rows; /* struct row *, rank after rank */
    int64_t grain_ns;
    const struct counter *counters[BAR_COUNTS_MAX]; /* the first that regions have */
    bool omits_depths, omits_messages;

    struct arena arena;
    struct id_map rows_by_key[ROW_CRITICAL + 1];
    size_t bar_count, bar_limit, bars_max;
    int64_t latest_ns;

    /* Each rank is drawn into a chart of its own, and those are joined when all are read. */
    size_t part_count;
    struct gantt *parts;
};

void gantt_open(struct gantt *gantt, const struct trace *trace);

/* As a sink's `take`. */
void gantt_take(struct gantt *gantt, const struct batch *batch);

/* When all is read. The tasks come in order. */
void gantt_add_critical(struct gantt *gantt, const struct track *track, int64_t begin_ns,
                        int64_t end_ns);

void gantt_free(struct gantt *gantt);
