#include "analysis/tasks/graph.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"

enum {
    /* Jobs are numbered in order, so neighbours share an entry of the hash table. */
    PAGE_LENGTH = 16
};

struct edge {
    struct node *from;
    struct edge *next;
};

/* A job. Most have no task, and only order others. */
struct node {
    struct edge *predecessors;
    struct graph_task *task;       /* may be NULL */
    const struct graph_task *last; /* of the longest chain that ends here, or NULL */
    enum {
        NODE_NEW,
        NODE_OPEN,
        NODE_DONE
    } progress;
    bool is_split;
};

struct end_dependency {
    struct node *from, *to;
};

struct rank_graph {
    struct arena arena;
    struct id_map pages;
    struct buffer tasks; /* struct node * */
    struct buffer end_dependencies;
    uint64_t repeated_count;
};

void graph_open(struct graph *graph, const struct trace *trace)
{
    *graph = (struct graph){ trace->rank_count,
                             must_have(calloc(trace->rank_count + 1, sizeof *graph->ranks)) };
}

void graph_free(struct graph *graph)
{
    for (size_t i = 0; i < graph->rank_count; i++) {
        arena_free(&graph->ranks[i].arena);
        id_map_free(&graph->ranks[i].pages);
        buffer_free(&graph->ranks[i].tasks);
        buffer_free(&graph->ranks[i].end_dependencies);
    }
    free(graph->ranks);
}

/* ---- Building ---- */

static struct node *node_of(struct rank_graph *rank, int64_t job)
{
    struct node *page = id_map_get(&rank->pages, (uint64_t)job / PAGE_LENGTH);

    if (!page) {
        page = memset(arena_take(&rank->arena, PAGE_LENGTH * sizeof *page), 0,
                      PAGE_LENGTH * sizeof *page);
        id_map_put(&rank->pages, (uint64_t)job / PAGE_LENGTH, page);
    }
    return &page[(uint64_t)job % PAGE_LENGTH];
}

static void connect(struct rank_graph *rank, struct node *from, struct node *to)
{
    to->predecessors = ARENA_NEW(&rank->arena, struct edge, from, to->predecessors);
}

static void add_task(struct rank_graph *rank, const struct track *track, const struct slice *slice)
{
    const struct argument *job = slice_argument(slice, ARGUMENT_JOB);

    if (!job)
        return;

    struct node *node = node_of(rank, job->value);
    struct graph_task *task = node->task;
    if (!task) {
        node->task = ARENA_NEW(&rank->arena, struct graph_task, slice->kind, track, slice->begin_ns,
                               slice->entry.time_ns, job->value);
        BUFFER_ADD(&rank->tasks, struct node *, node);
        return;
    }
    if (!task->is_repeated && slice->begin_ns != task->start_ns) {
        task->is_repeated = true;
        rank->repeated_count++;
    }
    task->track = slice->begin_ns >= task->start_ns ? track : task->track;
    task->start_ns = MAX(task->start_ns, slice->begin_ns);
    task->end_ns = MAX(task->end_ns, slice->entry.time_ns);
}

static void add_flow(struct graph *graph, const struct batch *batch, const struct flow *flow)
{
    if (flow->from.job == NO_JOB || flow->to.job == NO_JOB) {
        if (flow->kind == FLOW_MESSAGE)
            graph->untied_message_count++;
        return;
    }

    struct rank_graph *source = &graph->ranks[batch->tracks[flow->from.track]->rank->index];
    struct rank_graph *target = &graph->ranks[batch->tracks[flow->to.track]->rank->index];
    struct node *from = node_of(source, flow->from.job);
    struct node *to = node_of(target, flow->to.job);
    if (flow->kind == FLOW_END_DEPENDENCY)
        BUFFER_ADD(&target->end_dependencies, struct end_dependency, from, to);
    else
        connect(target, from, to);
}

/* What only a task's end waits for runs beside it, so the task moves to a node of its own. */
static void split_ends(struct rank_graph *rank)
{
    BUFFER_FOR_EACH (const struct end_dependency, each, &rank->end_dependencies) {
        struct node *end = each->to;

        if (!end->is_split) {
            struct node *body = ARENA_NEW(&rank->arena, struct node, end->predecessors, end->task);

            *end = (struct node){ .is_split = true };
            connect(rank, body, end);
        }
        connect(rank, each->from, end);
    }
    buffer_free(&rank->end_dependencies);
}

void graph_take(struct graph *graph, const struct batch *batch)
{
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS])
        add_flow(graph, batch, flow);
    if (!batch->rank)
        return;

    struct rank_graph *rank = &graph->ranks[batch->rank->index];
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE])
        if (entry->kind == ENTRY_SLICE && ((const struct slice *)entry)->argument_count > 0)
            add_task(rank, batch->tracks[entry->track], (const struct slice *)entry);
    if (batch->is_last)
        split_ends(rank);
}

/* ---- The longest chain ---- */

/* Where tags or tasks are used again, an edge may belong to an earlier run of a task. */
static void consider(struct node *node, const struct node *before)
{
    const struct graph_task *last = before->last;
    const struct graph_task *task = node->task;

    if (before->progress != NODE_DONE || !last ||
        last->chain_ns <= (node->last ? node->last->chain_ns : 0))
        return;
    if (task && last->track->rank == task->track->rank && last->end_ns > task->start_ns)
        return;
    node->last = last;
}

static void complete(struct node *node)
{
    struct graph_task *task = node->task;

    node->progress = NODE_DONE;
    if (!task)
        return;
    task->previous = node->last;
    if (__builtin_add_overflow(node->last ? node->last->chain_ns : 0, task->end_ns - task->start_ns,
                               &task->chain_ns))
        task->chain_ns = INT64_MAX;
    node->last = task;
}

/* Depth first, with a stack of our own, since a chain may be as long as the run. Each edge is used
 * up as it is followed, and one that closes a loop counts for nothing. */
static void measure(struct node *node, struct buffer *stack)
{
    while (node->progress != NODE_DONE) {
        const struct edge *edge = node->predecessors;

        node->progress = NODE_OPEN;
        for (; edge && edge->from->progress != NODE_NEW; edge = edge->next)
            consider(node, edge->from);
        node->predecessors = (struct edge *)edge;
        if (edge) {
            BUFFER_ADD(stack, struct node *, node);
            node = edge->from;
            continue;
        }
        complete(node);
        if (stack->length > 0) {
            stack->length -= sizeof(struct node *);
            node = *(struct node **)(stack->bytes + stack->length);
        }
    }
}

static void note_doubt(struct trace *trace, uint64_t count, const char *what)
{
    if (count > 0)
        trace_note(trace, NO_RANK,
                   label_from_format(&trace->labels,
                                     "the critical path may be longer: %" PRIu64 " %s", count,
                                     what));
}

int64_t graph_find_critical_path(struct graph *graph, struct trace *trace, struct buffer *path)
{
    struct buffer stack = { 0 };
    const struct graph_task *last = NULL;
    uint64_t repeated_count = 0;
    size_t length = 0;

    for (size_t i = 0; i < graph->rank_count; i++) {
        repeated_count += graph->ranks[i].repeated_count;
        BUFFER_FOR_EACH (struct node *, each, &graph->ranks[i].tasks) {
            measure(*each, &stack);
            if ((*each)->last && (!last || (*each)->last->chain_ns > last->chain_ns))
                last = (*each)->last;
        }
    }
    buffer_free(&stack);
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
