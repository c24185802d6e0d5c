/* The task graph over all ranks, and its critical path: the chain of dependent tasks whose running
 * times add up to the most. No number of workers could make the run shorter than that. */
#pragma once

#include "trace/model/trace.h"

/* A task, or something that takes no time and only orders others. */
struct node {
    struct edge *predecessors;
    const struct label *name; /* may be NULL */
    int64_t start_ns, end_ns;
    uint64_t job;
    int rank;
    int32_t worker;
    bool has_run;

    /* Of the longest chain that ends here. */
    enum {
        NODE_NEW,
        NODE_OPEN,
        NODE_DONE
    } progress;
    int64_t chain_ns;
    const struct node *previous; /* its last task before this node, or NULL */
};

/* Start from zeros. */
struct graph {
    struct arena arena;
    struct id_map ranks; /* struct rank_nodes */
    struct buffer rank_list;
    struct buffer tasks;           /* struct node *, those that have run */
    uint64_t repeated_count;       /* tasks that ran more than once, of which the last run counts */
    uint64_t untied_message_count; /* that do not say which tasks they join */
};

void graph_take(struct graph *graph, const struct batch *batch);

/* Adds its tasks, as const struct node *, from first to last. Gives its length. */
int64_t graph_find_critical_path(struct graph *graph, struct buffer *path);

void graph_free(struct graph *graph);
