#include "analysis/tasks/graph.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/command/log.h"
#include "base/prefetch.h"
#include "trace/marshal/marshal.h"

void graph_open(struct graph *graph, const struct trace *trace)
{
    if (trace->has_tasks)
        *graph = (struct graph){ trace->rank_count,
                                 must_have(calloc(trace->rank_count + 1, sizeof *graph->ranks)) };
}

void graph_free(struct graph *graph)
{
    for (size_t i = 0; i < graph->rank_count; i++)
        rank_graph_free(&graph->ranks[i]);
    free(graph->ranks);
}

static void count_untied_messages(struct graph *graph, const struct batch *batch)
{
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS])
        graph->untied_message_count += flow->from.job == NO_JOB || flow->to.job == NO_JOB;
}

void graph_take(struct graph *graph, const struct batch *batch)
{
    if (!graph->ranks)
        return;
    if (batch->rank)
        rank_graph_take(&graph->ranks[batch->rank->index], batch);
    else
        count_untied_messages(graph, batch);
}

struct buffer graph_take_message_waits(struct graph *graph, const struct rank *rank)
{
    struct buffer waits = graph->ranks[rank->index].message_waits;

    graph->ranks[rank->index].message_waits = (struct buffer){ 0 };
    return waits;
}

void graph_marshal(struct graph *graph, struct peer *peer, const struct rank *rank)
{
    if (!graph->ranks || !rank)
        return;

    struct rank_graph *own = &graph->ranks[rank->index];
    marshal_copy(peer, &own->tasks);
    BUFFER_FOR_EACH (struct graph_task, task, &own->tasks) {
        marshal_slice_kind(peer, &task->kind);
        marshal_track(peer, &task->track);
    }
    marshal_copy(peer, &own->nodes);
    marshal_copy(peer, &own->predecessors);
    marshal_copy(peer, &own->task_nodes);
    marshal_copy(peer, &own->message_nodes);
    MARSHAL(peer, own->repeated_count);
    if (peer->is_sending)
        rank_graph_free(own);
}

/* ---- The longest chain ---- */

/* A node, and the next of its predecessors to consider. */
struct visit {
    struct rank_graph *rank;
    struct graph_node *node;
    const struct predecessor *next, *end;
};

static struct graph_node *node_at(const struct rank_graph *rank, uint32_t index)
{
    return &BUFFER_ITEMS(&rank->nodes, struct graph_node)[index];
}

/* Nodes are visited in roughly the order in which they were added, and have left the cache. */
static struct visit begin_visit(struct rank_graph *rank, struct graph_node *node)
{
    const struct predecessor *first =
        BUFFER_ITEMS(&rank->predecessors, struct predecessor) + node->first_predecessor;

    node->progress = WALK_OPEN;
    prefetch_after(node);
    prefetch_after(first);
    return (struct visit){ rank, node, first, first + node->predecessor_count };
}

static struct graph_task *task_of(const struct rank_graph *rank, const struct graph_node *node)
{
    return node->task ? &BUFFER_ITEMS(&rank->tasks, struct graph_task)[node->task - 1] : NULL;
}

/* A predecessor that is not done closes a loop. Where tags or tasks are used again, one may also
 * belong to an earlier run of a task. */
static void consider(struct graph_node *node, const struct graph_task *task,
                     const struct graph_node *before)
{
    const struct graph_task *last = before->last;

    if (before->progress != WALK_DONE || !last ||
        last->chain_ns <= (node->last ? node->last->chain_ns : 0))
        return;
    if (task && last->track->rank == task->track->rank && last->end_ns > task->start_ns)
        return;
    node->last = last;
}

static void complete(struct graph_node *node, struct graph_task *task)
{
    node->progress = WALK_DONE;
    if (!task)
        return;
    prefetch_after(task);
    task->previous = node->last;
    if (__builtin_add_overflow(node->last ? node->last->chain_ns : 0, task->end_ns - task->start_ns,
                               &task->chain_ns))
        task->chain_ns = INT64_MAX;
    node->last = task;
}

/* Finds the longest chain that ends at a new node, and at each that leads to it. The stack is our
 * own, since a chain may be as long as the run. */
static void measure_up_to(const struct graph *graph, struct visit at, struct buffer *stack)
{
    for (;;) {
        while (at.next < at.end) {
            struct rank_graph *rank = at.rank;
            uint32_t index = at.next->index;

            if (at.next->sender) {
                rank = &graph->ranks[at.next->sender - 1];
                index = BUFFER_ITEMS(&rank->message_nodes, uint32_t)[index];
            }

            struct graph_node *before = node_at(rank, index);
            if (before->progress == WALK_NEW) {
                buffer_append(stack, &at, sizeof at);
                at = begin_visit(rank, before);
            } else {
                consider(at.node, task_of(at.rank, at.node), before);
                at.next++;
            }
        }
        complete(at.node, task_of(at.rank, at.node));
        if (stack->length == 0)
            return;
        at = *BUFFER_POP(stack, struct visit);
    }
}

void graph_search(struct graph *graph)
{
    struct buffer stack = { 0 };
    const struct graph_task *longest = NULL;

    for (size_t i = 0; i < graph->rank_count; i++) {
        struct rank_graph *rank = &graph->ranks[i];

        BUFFER_FOR_EACH (const uint32_t, index, &rank->task_nodes) {
            struct graph_node *node = node_at(rank, *index);

            if (node->progress == WALK_NEW)
                measure_up_to(graph, begin_visit(rank, node), &stack);

            const struct graph_task *last = node->last;
            if (last && (!longest || last->chain_ns > longest->chain_ns))
                longest = last;
        }
    }
    buffer_free(&stack);
    graph->last_of_path = longest;
}

static void note_doubt(struct trace *trace, uint64_t count, const char *what)
{
    if (count > 0)
        trace_note(trace, NO_RANK,
                   label_from_format(&trace->labels,
                                     "the critical path may be longer: %" PRIu64 " %s", count,
                                     what));
}

int64_t graph_list_critical_path(struct graph *graph, struct trace *trace, struct buffer *path)
{
    const struct graph_task *last = graph->last_of_path;
    uint64_t repeated_count = 0;
    size_t length = 0;

    for (size_t i = 0; i < graph->rank_count; i++)
        repeated_count += graph->ranks[i].repeated_count;
    note_doubt(
        trace, repeated_count,
        "tasks began more than once, or on several workers, and count from their last start");
    note_doubt(trace, graph->untied_message_count, "messages do not say which tasks they join");

    for (const struct graph_task *task = last; task; task = task->previous)
        length++;

    const struct graph_task **steps = buffer_extend(path, length * sizeof(void *));
    for (const struct graph_task *task = last; task; task = task->previous)
        steps[--length] = task;
    return last ? last->chain_ns : 0;
}
