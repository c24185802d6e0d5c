/* The task graph over all ranks, and its critical path: the chain of dependent tasks whose running
 * times add up to the most. No number of workers could make the run shorter than that. */
#pragma once

#include "analysis/tasks/rank_graph.h"

struct graph {
    size_t rank_count;
    struct rank_graph *ranks;
    const struct graph_task *last_of_path; /* from the search, or NULL */
    uint64_t untied_message_count;         /* that do not say which tasks they join */
};

/* Start from zeros. The graph stays empty if the trace has no tasks. */
void graph_open(struct graph *graph, const struct trace *trace);

/* As a sink's. */
void graph_take(struct graph *graph, const struct batch *batch);
void graph_marshal(struct graph *graph, struct peer *peer, const struct rank *rank);

/* Once the graph has the rank's last batch: hands over its struct message_wait, for buffer_free().
 */
struct buffer graph_take_message_waits(struct graph *graph, const struct rank *rank);

/* Once it has all ranks. It may run while graph_take() gets what is between them. */
void graph_search(struct graph *graph);

/* After that: adds the path's tasks, as const struct graph_task *, from first to last. Returns its
 * length, and notes in the trace why it might be longer. */
int64_t graph_list_critical_path(struct graph *graph, struct trace *trace, struct buffer *path);

void graph_free(struct graph *graph);
