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
    int64_t job;   /* of a single task, or NO_JOB */
    uint32_t kind; /* if it is mixed, that of a long part */
    uint32_t flags;
    int64_t counts[BAR_COUNTS_MAX]; /* or NO_COUNT. Messages have their bytes in the first */
};

struct row {
    enum row_kind kind;
    uint32_t track;
    uint32_t other; /* the depth, or the track that the messages go to */
    struct buffer bars;
};

/* Start from zeros. */
struct gantt {
    struct arena arena;
    struct buffer rows; /* struct row * */
    struct id_map rows_by_key[ROW_CRITICAL + 1];
    size_t bar_count, bar_limit;
    int64_t grain_ns, latest_ns;
    const struct counter *counters[BAR_COUNTS_MAX]; /* the first that regions have */
    bool omits_depths, omits_messages;
};

/* A single part with no counts. */
struct bar bar_of(int64_t begin_ns, int64_t end_ns);

/* `counts` has struct count_entry. */
void gantt_fill_counts(struct gantt *gantt, struct bar *bar, const struct buffer *counts);

/* A row's bars come in order. */
void gantt_add(struct gantt *gantt, struct row where, struct bar bar);
void gantt_free(struct gantt *gantt);
