/* What each of StarPU's workers did with its time, and which tasks were far slower than their
 * peers. */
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
    enum occupation occupation;
    int64_t since_ns;
    int64_t first_ns, last_ns; /* of all its occupations; 0 if it had none */
    int64_t spent_ns[OCCUPATION_COUNT];
    uint64_t task_count;
};

struct stretch {
    enum occupation occupation;
    int64_t begin_ns, end_ns;
};

/* For an entry of a worker's track. True if a stretch has ended, which is then in `ended`. */
bool worker_time_take(struct worker_time *worker, const struct entry *entry, struct stretch *ended);

/* For a worker that was never stopped. */
struct stretch worker_time_end(struct worker_time *worker, int64_t end_ns);

struct slow_task {
    const struct execution *execution;
    int64_t median_ns; /* of its peers: the same codelet, size of data and kind of worker */
};

/* Reorders `executions`. Adds struct slow_task to `slow`, the furthest above its peers first. */
void find_slow_tasks(struct buffer *executions, struct buffer *slow);
