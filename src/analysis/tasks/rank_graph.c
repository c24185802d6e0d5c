#include "analysis/tasks/rank_graph.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/prefetch.h"
#include "trace/model/task_stages.h"

enum {
    /* Jobs are numbered in order, so neighbours share an entry of the hash table. */
    PAGE_LENGTH = 32
};

struct dependency {
    struct job *on;
    struct dependency *next;
};

/* Most have no task, and only order others. */
struct job {
    struct dependency *dependencies;
    /* When it ended if it ran, and else when the last of its rank's tasks before it did. */
    int64_t done_ns;
    struct predecessor reduced; /* what stands for it among the nodes */
    uint32_t task;              /* as in a node */
    uint8_t progress;           /* enum walk_progress */
    bool is_split;
    bool has_message; /* it waits for one */
};

struct job_page {
    struct job jobs[PAGE_LENGTH];
};

struct end_dependency {
    struct job *from, *to;
};

struct visit {
    struct job *job;
    const struct dependency *next;
};

struct job_graph {
    struct arena arena;
    struct id_map pages;
    struct buffer end_dependencies;
    struct buffer visits; /* a stack of our own, since a chain may be as long as the run */
};

/* Indexes have 32 bits. A rank that needs more has taken hundreds of gigabytes by then. */
static uint32_t narrow(size_t count)
{
    if (count > UINT32_MAX)
        exit_for_lack_of_memory();
    return (uint32_t)count;
}

/* ---- While the rank is read ---- */

static struct job *job_of(struct job_graph *jobs, int64_t number)
{
    struct job_page *page = id_map_get(&jobs->pages, (uint64_t)number / PAGE_LENGTH);

    if (!page) {
        page = memset(arena_take(&jobs->arena, sizeof *page), 0, sizeof *page);
        id_map_put(&jobs->pages, (uint64_t)number / PAGE_LENGTH, page);
    }
    return &page->jobs[(uint64_t)number % PAGE_LENGTH];
}

static void connect(struct job_graph *jobs, struct job *from, struct job *to)
{
    to->dependencies = ARENA_NEW(&jobs->arena, struct dependency, from, to->dependencies);
}

static void add_task(struct rank_graph *graph, const struct track *track, const struct slice *slice)
{
    const struct argument *number = slice_argument(slice, ARGUMENT_JOB);

    if (!number)
        return;

    struct job *job = job_of(graph->jobs, number->value);
    if (!job->task) {
        BUFFER_ADD(&graph->tasks, struct graph_task, slice->kind, track, slice->begin_ns,
                   slice->entry.time_ns, number->value);
        job->task = narrow(BUFFER_COUNT(&graph->tasks, struct graph_task));
        return;
    }

    struct graph_task *task = &BUFFER_ITEMS(&graph->tasks, struct graph_task)[job->task - 1];
    if (!task->is_repeated && slice->begin_ns != task->start_ns) {
        task->is_repeated = true;
        graph->repeated_count++;
    }
    task->track = slice->begin_ns >= task->start_ns ? track : task->track;
    task->start_ns = MAX(task->start_ns, slice->begin_ns);
    task->end_ns = MAX(task->end_ns, slice->entry.time_ns);
}

static void add_dependency(struct job_graph *jobs, const struct flow *flow)
{
    struct job *from = job_of(jobs, flow->from.job);
    struct job *to = job_of(jobs, flow->to.job);

    if (flow->kind == FLOW_END_DEPENDENCY)
        BUFFER_ADD(&jobs->end_dependencies, struct end_dependency, from, to);
    else
        connect(jobs, from, to);
}

static void add_stages(struct rank_graph *graph, const struct task_stages *task)
{
    if (task->job != NO_JOB)
        job_of(graph->jobs, task->job)->done_ns = task->end_ns;
    if (task->follows_message && task->submit_ns != NO_TIME)
        BUFFER_ADD(&graph->message_waits, struct message_wait, task->job, task->submit_ns,
                   task->ready_ns);
}

/* ---- When it has ended ---- */

/* What only a task's end waits for runs beside it, so the task moves to a job of its own. */
static void split_ends(struct job_graph *jobs)
{
    BUFFER_FOR_EACH (const struct end_dependency, each, &jobs->end_dependencies) {
        struct job *end = each->to;

        if (!end->is_split) {
            struct job *body = ARENA_NEW(&jobs->arena, struct job, end->dependencies, end->done_ns,
                                         .task = end->task);

            *end = (struct job){ .is_split = true };
            connect(jobs, body, end);
        }
        connect(jobs, each->from, end);
    }
}

/* A send on another rank is a job here that is reduced already. */
static void add_receive(struct job_graph *jobs, const struct message_end *end)
{
    struct job *job = job_of(jobs, end->job);
    struct predecessor send = { end->partner_rank + 1, end->partner };

    job->has_message = true;
    if (end->is_matched)
        connect(jobs, ARENA_NEW(&jobs->arena, struct job, .reduced = send, .progress = WALK_DONE),
                job);
}

static int64_t dependencies_done_ns(const struct job *job)
{
    int64_t done_ns = 0;

    for (const struct dependency *each = job->dependencies; each; each = each->next)
        done_ns = MAX(done_ns, each->on->done_ns);
    return done_ns;
}

static bool is_same(struct predecessor one, struct predecessor other)
{
    return one.sender == other.sender && one.index == other.index;
}

static void add_node(struct rank_graph *graph, struct job *job)
{
    uint32_t first = narrow(BUFFER_COUNT(&graph->predecessors, struct predecessor));
    struct predecessor previous = { 0 };
    uint32_t count = 0;

    for (const struct dependency *each = job->dependencies; each; each = each->next) {
        struct predecessor from = each->on->reduced;

        if ((!from.sender && !from.index) || is_same(from, previous))
            continue;
        buffer_append(&graph->predecessors, &from, sizeof from);
        previous = from;
        count++;
    }
    job->reduced.index = narrow(BUFFER_COUNT(&graph->nodes, struct graph_node));
    BUFFER_ADD(&graph->nodes, struct graph_node, first, count, job->task);
}

/* A job with no task and no message, and with at most one node before it, needs no node. */
static void reduce_job(struct rank_graph *graph, struct job *job)
{
    uint32_t only = 0;
    bool is_kept = job->task || job->has_message;

    if (job->done_ns == 0)
        job->done_ns = dependencies_done_ns(job);
    for (const struct dependency *each = job->dependencies; each && !is_kept; each = each->next) {
        uint32_t from = each->on->reduced.index;

        is_kept = from && only && from != only;
        only = from ? from : only;
    }
    if (is_kept)
        add_node(graph, job);
    else
        job->reduced.index = only;
}

/* Reduces each new job that leads to this one, after its dependencies. Those that are not done by
 * then close a loop, and are left out. Returns the job's node. */
static uint32_t reduce_up_to(struct rank_graph *graph, struct job *job)
{
    struct buffer *visits = &graph->jobs->visits;
    struct visit at = { job, job->dependencies };

    while (at.job->progress != WALK_DONE) {
        at.job->progress = WALK_OPEN;
        prefetch_after(at.job);
        prefetch_after(at.next);
        while (at.next && at.next->on->progress != WALK_NEW)
            at.next = at.next->next;
        if (at.next) {
            buffer_append(visits, &at, sizeof at);
            at = (struct visit){ at.next->on, at.next->on->dependencies };
            continue;
        }
        reduce_job(graph, at.job);
        at.job->progress = WALK_DONE;
        if (visits->length > 0)
            at = *BUFFER_POP(visits, struct visit);
    }
    return job->reduced.index;
}

/* Where a task is used again, a dependency's end may belong to a later run, and says nothing. */
static void shorten_wait(struct rank_graph *graph, struct message_wait *wait)
{
    struct job *job = job_of(graph->jobs, wait->job);

    reduce_up_to(graph, job);

    int64_t done_ns = dependencies_done_ns(job);
    if (done_ns <= wait->end_ns)
        wait->begin_ns = MAX(wait->begin_ns, done_ns);
}

static void reduce(struct rank_graph *graph, const struct buffer *message_ends)
{
    struct job_graph *jobs = graph->jobs;

    split_ends(jobs);
    BUFFER_FOR_EACH (const struct message_end, end, message_ends)
        if (end->job != NO_JOB && !end->is_send)
            add_receive(jobs, end);

    BUFFER_ADD(&graph->nodes, struct graph_node, .progress = WALK_DONE);
    BUFFER_ADD(&graph->predecessors, struct predecessor, 0);
    BUFFER_FOR_EACH (const struct graph_task, task, &graph->tasks)
        BUFFER_ADD(&graph->task_nodes, uint32_t, reduce_up_to(graph, job_of(jobs, task->job)));
    BUFFER_FOR_EACH (const struct message_end, end, message_ends)
        BUFFER_ADD(&graph->message_nodes, uint32_t,
                   end->job == NO_JOB ? 0 : reduce_up_to(graph, job_of(jobs, end->job)));
    BUFFER_FOR_EACH (struct message_wait, wait, &graph->message_waits)
        if (wait->job != NO_JOB)
            shorten_wait(graph, wait);
}

static void free_jobs(struct rank_graph *graph)
{
    struct job_graph *jobs = graph->jobs;

    if (!jobs)
        return;
    arena_free(&jobs->arena);
    id_map_free(&jobs->pages);
    buffer_free(&jobs->end_dependencies);
    buffer_free(&jobs->visits);
    free(jobs);
    graph->jobs = NULL;
}

void rank_graph_take(struct rank_graph *graph, const struct batch *batch)
{
    if (!graph->jobs)
        graph->jobs = must_have(calloc(1, sizeof *graph->jobs));
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS])
        if (flow->from.job != NO_JOB && flow->to.job != NO_JOB)
            add_dependency(graph->jobs, flow);
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE])
        if (entry->kind == ENTRY_SLICE && ((const struct slice *)entry)->argument_count > 0)
            add_task(graph, batch->tracks[entry->track], (const struct slice *)entry);
    BUFFER_FOR_EACH (const struct task_stages, task, &batch->topics[TOPIC_TASK_STAGES])
        add_stages(graph, task);
    if (batch->is_last) {
        reduce(graph, &batch->rank->message_ends);
        free_jobs(graph);
    }
}

void rank_graph_free(struct rank_graph *graph)
{
    free_jobs(graph);
    buffer_free(&graph->tasks);
    buffer_free(&graph->nodes);
    buffer_free(&graph->predecessors);
    buffer_free(&graph->task_nodes);
    buffer_free(&graph->message_nodes);
    buffer_free(&graph->message_waits);
    graph->repeated_count = 0;
}
