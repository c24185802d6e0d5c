/* Reads a run once, and keeps what a report needs of it. */
#pragma once

#include "analysis/curves.h"
#include "analysis/gantt.h"
#include "analysis/graph.h"
#include "analysis/profile.h"
#include "analysis/workers.h"
#include "trace/pipeline/load.h"

struct traffic {
    int from, to;
    uint64_t count;
    wide bytes;
};

struct summary {
    struct sink sink;
    struct trace trace;
    bool is_damaged;
    struct profile profile;

    pthread_mutex_t profile_mutex;

    struct workers workers;
    struct buffer slow_tasks;    /* struct slow_task */
    struct buffer traffic;       /* struct traffic *, by falling bytes */
    struct buffer critical_path; /* const struct graph_task * */
    int64_t critical_ns;
    struct graph graph;

    bool has_picture;
    struct gantt gantt;
    struct curves curves;

    struct arena arena;
    struct id_map traffic_by_ranks;
};

/* Says on stderr whatever is wrong or odd. False if there is nothing to report. Free it either way.
 */
bool summary_make(struct summary *summary, const struct inputs *inputs, bool wants_picture);
void summary_free(struct summary *summary);
