/* One rank's part of the task graph. Most jobs only pass an order on, so the thread that reads the
 * rank leaves them out at its end. What remains refers by index, and is compact. */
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

/* The time in which a task was submitted, had all its rank's tasks before it done, and was held
 * back by a message. */
struct message_wait {
    int64_t job;
    int64_t begin_ns, end_ns;
};

/* What a node waits for: a node of the same rank, or the send of a message. Zeros are nothing. */
struct predecessor {
    uint32_t sender; /* the index of its rank plus 1, or 0 for a node */
    uint32_t index;  /* into the nodes, or the sender's message ends */
};

enum walk_progress {
    WALK_NEW,
    WALK_OPEN,
    WALK_DONE
};

struct graph_node {
    uint32_t first_predecessor, predecessor_count;
    uint32_t task; /* its index plus 1, or 0 */

    /* For the search */
    enum walk_progress progress;
    const struct graph_task *last; /* of the longest chain that ends here */
};

/* Start from zeros. */
struct rank_graph {
    struct job_graph *jobs; /* until the rank's last batch */

    struct buffer tasks;         /* struct graph_task */
    struct buffer nodes;         /* struct graph_node. The first stands for nothing */
    struct buffer predecessors;  /* struct predecessor. Likewise */
    struct buffer task_nodes;    /* uint32_t: where each task has ended */
    struct buffer message_nodes; /* uint32_t: for each message end, what a send waits for */
    struct buffer message_waits; /* struct message_wait */
    uint64_t repeated_count;
};

void rank_graph_take(struct rank_graph *graph, const struct batch *batch);

/* Leaves zeros. */
void rank_graph_free(struct rank_graph *graph);
