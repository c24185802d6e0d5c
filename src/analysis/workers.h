/* What each worker did with its time, and which tasks were far slower than their peers. */
#pragma once

#include "trace/model/trace.h"

enum occupation {
    OCCUPATION_NONE, /* starting, ending, or not traced */
    OCCUPATION_BUSY,
    OCCUPATION_IDLE,
    OCCUPATION_OVERHEAD,
    OCCUPATION_COUNT
};

struct worker_time {
    int64_t first_ns, last_ns; /* of all its occupations; 0 if it had none */
    int64_t spent_ns[OCCUPATION_COUNT];
    uint64_t task_count;
};

struct task_run {
    const struct slice_kind *kind;
    const struct track *track;
    int64_t start_ns, end_ns;
    int64_t job; /* or NO_JOB */
    int64_t bytes, footprint;
};

struct slow_task {
    const struct task_run *run;
    int64_t median_ns; /* of its peers: the same codelet, size of data and kind of worker */
};

struct workers {
    size_t rank_count;
    struct rank_workers *ranks;
};

void workers_open(struct workers *workers, const struct trace *trace);

/* As a sink's `take`. */
void workers_take(struct workers *workers, const struct batch *batch);

/* For a track of TRACK_WORKER. */
struct worker_time workers_time_of(const struct workers *workers, const struct track *track);

/* Adds struct slow_task to `slow`, the furthest above its peers first. They point into `workers`.
 */
void workers_find_slow_tasks(const struct workers *workers, struct buffer *slow);

void workers_free(struct workers *workers);
