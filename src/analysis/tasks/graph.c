/* The search for the path spans all ranks, and so runs on one thread. To keep it short, the thread
 * that reads a rank then reduces that rank's graph: most jobs only pass an order on, and can go. */
#include "analysis/tasks/graph.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"
#include "trace/marshal/marshal.h"
#include "trace/model/task_stages.h"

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
    struct graph_task *task; /* may be NULL */
    union {
        struct node *reduced;          /* what stands for it in the reduced graph, or NULL */
        const struct graph_task *last; /* in that graph: of the longest chain that ends here */
    };
    /* When it ended if it ran, and else when the last of its rank's tasks before it did. */
    union {
        int64_t done_ns;
        size_t number; /* in the reduced graph, from 1, while that is marshalled */
    };
    enum {
        NODE_NEW,
        NODE_OPEN,
        NODE_DONE
    } progress;
    bool is_split;
    bool has_message; /* it waits for one */
};

struct end_dependency {
    struct node *from, *to;
};

/* An array by job, of which only some pages exist. */
struct job_table {
    struct arena arena;
    struct id_map pages;
};

struct rank_graph {
    struct job_table nodes; /* struct node, until the rank has ended. Its arena has the edges too */
    struct buffer end_dependencies;
    struct buffer message_waits; /* struct message_wait */

    struct arena arena;      /* the tasks, and the reduced graph */
    struct buffer endpoints; /* struct node *, or NULL: in that graph, for each message end */
    struct buffer tasks;     /* struct node * */
    uint64_t repeated_count;
};

/* A new item is zeros. */
static ALWAYS_INLINE void *job_table_at(struct job_table *table, int64_t job, size_t size)
{
    char *page = id_map_get(&table->pages, (uint64_t)job / PAGE_LENGTH);

    if (!page) {
        page = memset(arena_take(&table->arena, PAGE_LENGTH * size), 0, PAGE_LENGTH * size);
        id_map_put(&table->pages, (uint64_t)job / PAGE_LENGTH, page);
    }
    return page + (uint64_t)job % PAGE_LENGTH * size;
}

static void job_table_free(struct job_table *table)
{
    arena_free(&table->arena);
    id_map_free(&table->pages);
}

void graph_open(struct graph *graph, const struct trace *trace, size_t thread_count)
{
    if (trace->has_tasks)
        *graph = (struct graph){ trace, thread_count, trace->rank_count,
                                 must_have(calloc(trace->rank_count + 1, sizeof *graph->ranks)) };
}

static void free_rank(struct rank_graph *rank)
{
    arena_free(&rank->arena);
    job_table_free(&rank->nodes);
    buffer_free(&rank->endpoints);
    buffer_free(&rank->tasks);
    buffer_free(&rank->end_dependencies);
    buffer_free(&rank->message_waits);
}

void graph_free(struct graph *graph)
{
    for (size_t i = 0; i < graph->rank_count; i++)
        free_rank(&graph->ranks[i]);
    free(graph->ranks);
}

/* ---- Walking ---- */

struct visit {
    struct node *node;
    const struct edge *next;
};

/* Completes each node that leads to `node` and is new, after its predecessors. Those that are not
 * done by then close a loop. The stack is our own, since a chain may be as long as the run. */
static ALWAYS_INLINE void walk(struct node *node, struct buffer *stack,
                               void (*complete)(struct node *, void *), void *context)
{
    struct visit at = { node, node->predecessors };

    while (at.node->progress != NODE_DONE) {
        at.node->progress = NODE_OPEN;
        arena_prefetch_after(at.node);
        arena_prefetch_after(at.next);
        while (at.next && at.next->from->progress != NODE_NEW)
            at.next = at.next->next;
        if (at.next) {
            buffer_append(stack, &at, sizeof at);
            at = (struct visit){ at.next->from, at.next->from->predecessors };
            continue;
        }
        complete(at.node, context);
        at.node->progress = NODE_DONE;
        if (stack->length > 0) {
            stack->length -= sizeof at;
            at = *(struct visit *)(stack->bytes + stack->length);
        }
    }
}

/* ---- Building ---- */

static struct node *node_of(struct rank_graph *rank, int64_t job)
{
    return job_table_at(&rank->nodes, job, sizeof(struct node));
}

static void connect(struct arena *arena, struct node *from, struct node *to)
{
    to->predecessors = ARENA_NEW(arena, struct edge, from, to->predecessors);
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

static void add_dependency(struct rank_graph *rank, const struct flow *flow)
{
    struct node *from = node_of(rank, flow->from.job);
    struct node *to = node_of(rank, flow->to.job);

    if (flow->kind == FLOW_END_DEPENDENCY)
        BUFFER_ADD(&rank->end_dependencies, struct end_dependency, from, to);
    else
        connect(&rank->nodes.arena, from, to);
}

static void add_stages(struct rank_graph *rank, const struct task_stages *task)
{
    if (task->job != NO_JOB)
        node_of(rank, task->job)->done_ns = task->end_ns;
    if (task->follows_message && task->submit_ns != NO_TIME)
        BUFFER_ADD(&rank->message_waits, struct message_wait, task->job, task->submit_ns,
                   task->ready_ns);
}

static void count_untied_messages(struct graph *graph, const struct batch *batch)
{
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS])
        graph->untied_message_count += flow->from.job == NO_JOB || flow->to.job == NO_JOB;
}

/* What only a task's end waits for runs beside it, so the task moves to a node of its own. */
static void split_ends(struct rank_graph *rank)
{
    BUFFER_FOR_EACH (const struct end_dependency, each, &rank->end_dependencies) {
        struct node *end = each->to;

        if (!end->is_split) {
            struct node *body = ARENA_NEW(&rank->nodes.arena, struct node, end->predecessors,
                                          end->task, .done_ns = end->done_ns);

            *end = (struct node){ .is_split = true };
            connect(&rank->nodes.arena, body, end);
        }
        connect(&rank->nodes.arena, each->from, end);
    }
    buffer_free(&rank->end_dependencies);
}

static int64_t predecessors_done_ns(const struct node *node)
{
    int64_t done_ns = 0;

    for (const struct edge *edge = node->predecessors; edge; edge = edge->next)
        done_ns = MAX(done_ns, edge->from->done_ns);
    return done_ns;
}

/* A job with no task and no message, and with at most one predecessor that is kept, is left out. */
static void reduce_node(struct node *node, void *arena)
{
    struct node *only = NULL;
    bool is_kept = node->task || node->has_message;

    if (node->done_ns == 0)
        node->done_ns = predecessors_done_ns(node);
    for (const struct edge *edge = node->predecessors; edge && !is_kept; edge = edge->next) {
        struct node *from = edge->from->reduced;

        is_kept = from && only && from != only;
        only = from ? from : only;
    }
    if (!is_kept) {
        node->reduced = only;
        return;
    }

    struct node *kept = ARENA_NEW(arena, struct node, .task = node->task);
    struct edge **end = &kept->predecessors;
    const struct node *previous = NULL;
    for (const struct edge *edge = node->predecessors; edge; edge = edge->next) {
        struct node *from = edge->from->reduced;

        if (!from || from == previous)
            continue;
        *end = ARENA_NEW(arena, struct edge, from);
        end = &(*end)->next;
        previous = from;
    }
    node->reduced = kept;
}

static struct node *reduce_up_to(struct rank_graph *rank, struct node *node, struct buffer *stack)
{
    walk(node, stack, reduce_node, &rank->arena);
    return node->reduced;
}

/* Where a task is used again, the end of a predecessor may belong to a later run, and says nothing.
 */
static void shorten_wait(struct rank_graph *rank, struct message_wait *wait, struct buffer *stack)
{
    struct node *node = node_of(rank, wait->job);

    reduce_up_to(rank, node, stack);

    int64_t done_ns = predecessors_done_ns(node);
    if (done_ns <= wait->end_ns)
        wait->begin_ns = MAX(wait->begin_ns, done_ns);
}

static void reduce(struct rank_graph *rank, const struct buffer *message_ends)
{
    struct buffer stack = { 0 };

    BUFFER_FOR_EACH (const struct message_end, end, message_ends)
        if (end->job != NO_JOB && !end->is_send)
            node_of(rank, end->job)->has_message = true;
    BUFFER_FOR_EACH (struct node *, task, &rank->tasks)
        *task = reduce_up_to(rank, *task, &stack);
    BUFFER_FOR_EACH (const struct message_end, end, message_ends)
        BUFFER_ADD(&rank->endpoints, struct node *,
                   end->job == NO_JOB ? NULL : reduce_up_to(rank, node_of(rank, end->job), &stack));
    BUFFER_FOR_EACH (struct message_wait, wait, &rank->message_waits)
        if (wait->job != NO_JOB)
            shorten_wait(rank, wait, &stack);
    buffer_free(&stack);
    job_table_free(&rank->nodes);
}

void graph_take(struct graph *graph, const struct batch *batch)
{
    if (!graph->ranks)
        return;
    if (!batch->rank) {
        count_untied_messages(graph, batch);
        return;
    }

    struct rank_graph *rank = &graph->ranks[batch->rank->index];
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS])
        if (flow->from.job != NO_JOB && flow->to.job != NO_JOB)
            add_dependency(rank, flow);
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE])
        if (entry->kind == ENTRY_SLICE && ((const struct slice *)entry)->argument_count > 0)
            add_task(rank, batch->tracks[entry->track], (const struct slice *)entry);
    BUFFER_FOR_EACH (const struct task_stages, task, &batch->topics[TOPIC_TASK_STAGES])
        add_stages(rank, task);
    if (batch->is_last) {
        split_ends(rank);
        reduce(rank, &batch->rank->message_ends);
    }
}

struct buffer graph_take_message_waits(struct graph *graph, const struct rank *rank)
{
    struct buffer waits = graph->ranks[rank->index].message_waits;

    graph->ranks[rank->index].message_waits = (struct buffer){ 0 };
    return waits;
}

/* ---- Between processes ---- */

/* The nodes by their numbers. Each comes after its predecessors, and the first is NULL. */
static void number_node(struct node *node, void *nodes)
{
    node->number = BUFFER_COUNT((struct buffer *)nodes, void *);
    BUFFER_ADD((struct buffer *)nodes, struct node *, node);
}

static void number_nodes(struct rank_graph *rank, struct buffer *nodes)
{
    struct buffer stack = { 0 };

    BUFFER_FOR_EACH (struct node *, task, &rank->tasks)
        if (*task)
            walk(*task, &stack, number_node, nodes);
    BUFFER_FOR_EACH (struct node *, endpoint, &rank->endpoints)
        if (*endpoint)
            walk(*endpoint, &stack, number_node, nodes);
    buffer_free(&stack);
}

static void marshal_node(struct peer *peer, const struct buffer *nodes, struct node **node)
{
    uint32_t number = peer->is_sending && *node ? (uint32_t)(*node)->number : 0;

    MARSHAL(peer, number);
    *node = BUFFER_ITEMS(nodes, struct node *)[number];
}

static void marshal_content(struct peer *peer, struct arena *arena, const struct buffer *nodes,
                            struct node *node)
{
    bool has_task = node->task != NULL;

    MARSHAL(peer, has_task);
    if (has_task) {
        node->task = node->task ? node->task : arena_take(arena, sizeof *node->task);
        MARSHAL(peer, *node->task);
        marshal_slice_kind(peer, &node->task->kind);
        marshal_track(peer, &node->task->track);
    }
    for (struct edge **edge = &node->predecessors;; edge = &(*edge)->next) {
        struct node *from = *edge ? (*edge)->from : NULL;

        marshal_node(peer, nodes, &from);
        if (!from)
            break;
        if (!*edge)
            *edge = ARENA_NEW(arena, struct edge, from);
    }
}

void graph_marshal(struct graph *graph, struct peer *peer, const struct rank *rank)
{
    if (!graph->ranks || !rank)
        return;

    struct rank_graph *own = &graph->ranks[rank->index];
    struct buffer nodes = { 0 };
    BUFFER_ADD(&nodes, struct node *, NULL);
    if (peer->is_sending)
        number_nodes(own, &nodes);

    size_t count = BUFFER_COUNT(&nodes, void *);
    MARSHAL(peer, count);
    for (size_t i = 1; i < count; i++) {
        if (!peer->is_sending)
            BUFFER_ADD(&nodes, struct node *, ARENA_NEW(&own->arena, struct node, 0));
        marshal_content(peer, &own->arena, &nodes, BUFFER_ITEMS(&nodes, struct node *)[i]);
    }
    MARSHAL(peer, own->repeated_count);
    marshal_copy(peer, &own->tasks);
    BUFFER_FOR_EACH (struct node *, task, &own->tasks)
        marshal_node(peer, &nodes, task);
    marshal_copy(peer, &own->endpoints);
    BUFFER_FOR_EACH (struct node *, endpoint, &own->endpoints)
        marshal_node(peer, &nodes, endpoint);
    buffer_free(&nodes);
    if (peer->is_sending)
        free_rank(own);
}

/* ---- The longest chain ---- */

/* Adds the edges of the messages that a rank receives. It changes that rank's nodes only. */
static void add_messages(void *any, size_t index)
{
    const struct graph *graph = any;
    struct rank_graph *rank = &graph->ranks[index];
    struct node **to = BUFFER_ITEMS(&rank->endpoints, struct node *);
    const struct message_end *ends =
        BUFFER_ITEMS(&graph->trace->ranks[index]->message_ends, struct message_end);

    for (size_t i = 0; i < BUFFER_COUNT(&rank->endpoints, void *); i++) {
        if (ends[i].is_send || !ends[i].is_matched || !to[i])
            continue;

        const struct buffer *others = &graph->ranks[ends[i].partner_rank].endpoints;
        struct node *from = BUFFER_ITEMS(others, struct node *)[ends[i].partner];
        if (from)
            connect(&rank->arena, from, to[i]);
    }
}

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

static void measure(struct node *node, void *context)
{
    struct graph_task *task = node->task;

    (void)context;
    for (const struct edge *edge = node->predecessors; edge; edge = edge->next)
        consider(node, edge->from);
    if (!task)
        return;
    task->previous = node->last;
    if (__builtin_add_overflow(node->last ? node->last->chain_ns : 0, task->end_ns - task->start_ns,
                               &task->chain_ns))
        task->chain_ns = INT64_MAX;
    node->last = task;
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

    thread_pool_for_each(graph->thread_count, graph->rank_count, add_messages, graph);
    for (size_t i = 0; i < graph->rank_count; i++) {
        repeated_count += graph->ranks[i].repeated_count;
        BUFFER_FOR_EACH (struct node *, each, &graph->ranks[i].tasks) {
            if (!*each)
                continue;
            walk(*each, &stack, measure, NULL);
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
