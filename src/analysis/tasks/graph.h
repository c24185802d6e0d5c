/* The task graph over all ranks, and its critical path: the chain of dependent tasks whose running
 * times add up to the most. No number of workers could make the run shorter than that. */
#pragma once

#include "trace/model/trace.h"

/* A task that has run. */
struct graph_task {
    const struct slice_kind *kind;
    const struct track *track;
    int64_t start_ns, end_ns;
    int64_t job;
    bool is_repeated; /* it began more than once, and counts from its last start */

    /* Of the longest chain that ends with it. */
    int64_t chain_ns;
    const struct graph_task *previous;
};

struct graph {
    const struct trace *trace;
    size_t thread_count;
    size_t rank_count;
    struct rank_graph *ranks;
    uint64_t untied_message_count; /* that do not say which tasks they join */
};

/* The time in which a task was submitted, had all its rank's tasks before it done, and was held
 * back by a message. */
struct message_wait {
    int64_t job;
    int64_t begin_ns, end_ns;
};

/* Start from zeros. The graph stays empty if the trace has no tasks. */
void graph_open(struct graph *graph, const struct trace *trace, size_t thread_count);

/* As a sink's. */
void graph_take(struct graph *graph, const struct batch *batch);
void graph_marshal(struct graph *graph, struct peer *peer, const struct rank *rank);

/* Once the graph has the rank's last batch: hands over its struct message_wait, for buffer_free().
 */
struct buffer graph_take_message_waits(struct graph *graph, const struct rank *rank);

/* Adds the path's tasks, as const struct graph_task *, from first to last. Returns its length, and
 * notes in the trace why it might be longer. */
int64_t graph_find_critical_path(struct graph *graph, struct trace *trace, struct buffer *path);

void graph_free(struct graph *graph);
