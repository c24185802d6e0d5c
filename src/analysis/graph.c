#include "analysis/graph.h"

enum {
    /* Jobs are numbered in order, so neighbours share an entry of the hash table. */
    PAGE_LENGTH = 32
};

struct edge {
    struct node *from;
    struct edge *next;
};

struct page {
    struct node *nodes[PAGE_LENGTH];
};

/* A tag's dependencies hold its task back, and those that depend on the tag wait for that task. */
struct tag {
    struct node ready, done;
};

struct rank_nodes {
    int rank;
    struct id_map pages, tags;
};

/* ---- Building ---- */

static struct rank_nodes *nodes_of(struct graph *graph, int rank)
{
    struct rank_nodes *nodes = id_map_get(&graph->ranks, (uint32_t)rank);

    if (!nodes) {
        nodes = ARENA_NEW(&graph->arena, struct rank_nodes, rank);
        id_map_put(&graph->ranks, (uint32_t)rank, nodes);
        BUFFER_ADD(&graph->rank_list, struct rank_nodes *, nodes);
    }
    return nodes;
}

static struct node *node_of(struct graph *graph, struct rank_nodes *nodes, uint64_t job)
{
    struct page *page = id_map_get(&nodes->pages, job / PAGE_LENGTH);

    if (!page) {
        page = ARENA_NEW(&graph->arena, struct page, { NULL });
        id_map_put(&nodes->pages, job / PAGE_LENGTH, page);
    }
    if (!page->nodes[job % PAGE_LENGTH])
        page->nodes[job % PAGE_LENGTH] = ARENA_NEW(&graph->arena, struct node, NULL);
    return page->nodes[job % PAGE_LENGTH];
}

static void connect(struct graph *graph, struct node *from, struct node *to)
{
    to->predecessors = ARENA_NEW(&graph->arena, struct edge, from, to->predecessors);
}

static struct tag *tag_of(struct graph *graph, struct rank_nodes *nodes, uint64_t id)
{
    struct tag *tag = id_map_get(&nodes->tags, id);

    if (!tag) {
        tag = ARENA_NEW(&graph->arena, struct tag, { NULL });
        connect(graph, &tag->ready, &tag->done);
        id_map_put(&nodes->tags, id, tag);
    }
    return tag;
}

/* What only the task's end waits for runs beside it, so the task moves to a node of its own. */
static struct node *split_end(struct graph *graph, struct rank_nodes *nodes, struct node *end,
                              const struct dependency *awaited)
{
    struct node *body = ARENA_NEW(&graph->arena, struct node, end->predecessors);

    end->predecessors = NULL;
    connect(graph, body, end);
    for (; awaited; awaited = awaited->next)
        connect(graph, node_of(graph, nodes, awaited->job), end);
    return body;
}

static void add_task(struct graph *graph, struct rank_nodes *nodes, const struct task *task)
{
    const struct task_work *work = task->work;
    struct node *node = node_of(graph, nodes, task->job);

    if (work && work->end_dependencies)
        node = split_end(graph, nodes, node, work->end_dependencies);
    for (const struct dependency *each = task->dependencies; each; each = each->next)
        connect(graph, node_of(graph, nodes, each->job), node);
    if (!work || work->start_ns == NO_TIME || work->end_ns < work->start_ns)
        return;
    *node = (struct node){ node->predecessors, task->name,  work->start_ns, work->end_ns,
                           task->job,          nodes->rank, work->worker,   .has_run = true };
    BUFFER_ADD(&graph->tasks, struct node *, node);
    graph->repeated_count += work->first_start_ns != work->start_ns;
}

static void add_tag_item(struct graph *graph, struct rank_nodes *nodes,
                         const struct graph_item *item)
{
    if (item->kind == GRAPH_TAG_EDGE) {
        connect(graph, &tag_of(graph, nodes, item->id)->done,
                &tag_of(graph, nodes, item->other)->ready);
    } else if (item->kind == GRAPH_TAG_OF_TASK) {
        struct tag *tag = tag_of(graph, nodes, item->id);
        struct node *task = node_of(graph, nodes, item->other);

        connect(graph, &tag->ready, task);
        connect(graph, task, &tag->done);
    }
}

static void add_message(struct graph *graph, const struct message *message)
{
    const struct message_end *send = &message->send;
    const struct message_end *receive = &message->receive;

    if (send->job_before == NO_JOB || receive->job_after == NO_JOB) {
        graph->untied_message_count++;
        return;
    }
    connect(graph, node_of(graph, nodes_of(graph, send->rank), (uint64_t)send->job_before),
            node_of(graph, nodes_of(graph, receive->rank), (uint64_t)receive->job_after));
}

void graph_take(struct graph *graph, const struct batch *batch)
{
    struct rank_nodes *nodes = nodes_of(graph, batch->rank);

    BUFFER_FOR_EACH (const struct graph_item, item, &batch->topics[TOPIC_GRAPH])
        add_tag_item(graph, nodes, item);
    BUFFER_FOR_EACH (const struct task_item, item, &batch->topics[TOPIC_TASKS])
        if (!item->task->is_wont_use)
            add_task(graph, nodes, item->task);
    BUFFER_FOR_EACH (const struct message, message, &batch->topics[TOPIC_MESSAGES])
        add_message(graph, message);
}

/* ---- The longest chain ---- */

/* Where tags or tasks are used again, an edge may be of another round than the run that we know. */
static void consider(struct node *node, const struct node *before)
{
    const struct node *last = before->has_run ? before : before->previous;

    if (before->progress != NODE_DONE || !last || last->chain_ns <= node->chain_ns)
        return;
    if (node->has_run && last->rank == node->rank && last->end_ns > node->start_ns)
        return;
    node->chain_ns = last->chain_ns;
    node->previous = last;
}

/* Depth first, with a stack of our own, since a chain may be as long as the run. Each edge is used
 * up as it is followed, and one that closes a loop counts for nothing. */
static void measure(struct node *start, struct buffer *stack)
{
    if (start->progress == NODE_NEW)
        BUFFER_ADD(stack, struct node *, start);
    while (stack->length > 0) {
        struct node *node = ((struct node **)(stack->bytes + stack->length))[-1];
        const struct edge *edge = node->predecessors;

        node->progress = NODE_OPEN;
        if (edge && edge->from->progress == NODE_NEW) {
            BUFFER_ADD(stack, struct node *, edge->from);
        } else if (edge) {
            consider(node, edge->from);
            node->predecessors = edge->next;
        } else {
            if (__builtin_add_overflow(node->chain_ns, node->end_ns - node->start_ns,
                                       &node->chain_ns))
                node->chain_ns = INT64_MAX;
            node->progress = NODE_DONE;
            stack->length -= sizeof(struct node *);
        }
    }
}

int64_t graph_find_critical_path(struct graph *graph, struct buffer *path)
{
    struct buffer stack = { 0 };
    const struct node *last = NULL;
    size_t length = 0;

    BUFFER_FOR_EACH (struct node *, task, &graph->tasks) {
        measure(*task, &stack);
        if (!last || (*task)->chain_ns > last->chain_ns)
            last = *task;
    }
    buffer_free(&stack);
    for (const struct node *node = last; node; node = node->previous)
        length++;

    const struct node **steps = buffer_extend(path, length * sizeof(void *));
    for (const struct node *node = last; node; node = node->previous)
        steps[--length] = node;
    return last ? last->chain_ns : 0;
}

void graph_free(struct graph *graph)
{
    BUFFER_FOR_EACH (struct rank_nodes *, nodes, &graph->rank_list) {
        id_map_free(&(*nodes)->pages);
        id_map_free(&(*nodes)->tags);
    }
    buffer_free(&graph->rank_list);
    buffer_free(&graph->tasks);
    id_map_free(&graph->ranks);
    arena_free(&graph->arena);
}
