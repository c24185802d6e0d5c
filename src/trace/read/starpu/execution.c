/* A task on a worker, from its start to its end. */
#include "base/containers/put.h"
#include "trace/read/starpu/handlers.h"

static uint32_t context_of(const struct event *event)
{
    return (uint32_t)field(event, CONTEXT);
}

void on_data_load(struct rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);

    if (worker)
        worker->next_load = (struct data_load){ true, field(event, SIZE) };
}

void on_task_begin(struct rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);

    if (!worker || field(event, HAS_NO_BODY))
        return;

    bool has_job = has_field(event, JOB);
    struct task *task = has_job ? task_of(rank, field(event, JOB)) : task_make(rank, 0);
    if (has_field(event, HAS_NAME))
        task->name = field(event, HAS_NAME) ? text_field(rank, event) : rank->shared->unknown;

    struct task_work *work = task_work_of(rank, task);
    if (work->start_ns == NO_TIME)
        work->first_start_ns = event->time_ns;
    work->start_ns = event->time_ns;
    work->worker = worker->style->id;
    work->node = has_field(event, NODE) ? int_field(event, NODE) : worker->node;

    worker->task = task;
    worker->kind =
        trace_task_kind(rank->trace, task->name ? task->name : rank->shared->unknown, task->colour);
    worker->unclaimed = NULL;
    worker->descriptions.length = 0;
    worker->earlier_access_count = work->access_count;
    worker->has_details = false;
    worker->load = worker->next_load;
    worker->next_load.is_known = false;
    if (context_of(event))
        trace_note_context(rank->trace, worker->kind, context_of(event));
    EMIT_ENTRY(rank, struct task_entry,
               { event->time_ns, worker->track, ENTRY_TASK, .category = CATEGORY_TASK },
               worker->kind, context_of(event));
    flops_begin_task(rank, worker, event_moment(event));
    worker->last_start = event_moment(event);
    scheduler_note_run(rank, event->time_ns, worker, worker->kind->name);
}

void on_description(struct rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);
    size_t length;
    const char *text = event_text(event, event->rule->positions[TEXT], &length);

    if (!worker || !worker->kind)
        return;
    if (worker->descriptions.length > 0)
        put_char(&worker->descriptions, ' ');
    buffer_append(&worker->descriptions, text, length);
}

static const struct label *label_of(struct rank *rank, struct buffer *text)
{
    buffer_reserve(text, 0);
    return label_from_bytes(&rank->trace->labels, text->bytes, text->length);
}

/* A task that runs again lists its buffers again, and StarPU's format has the whole list on each
 * line. Past the length that StarPU's own tool can write, that would only be quadratic. */
static size_t first_shown_access(const struct worker *worker, const struct task_work *work)
{
    enum {
        WHOLE_LIST_MAX = 66
    };

    return work->access_count <= WHOLE_LIST_MAX ? 0 : worker->earlier_access_count;
}

static const struct label *numa_nodes_of(struct rank *rank, const struct task_work *work,
                                         size_t first)
{
    rank->scratch.length = 0;
    for (size_t i = first; i < work->access_count; i++) {
        if (i > first)
            put_char(&rank->scratch, '_');
        put_bit_numbers(&rank->scratch, work->accesses[i].numa_nodes);
    }
    return label_of(rank, &rank->scratch);
}

static struct coordinates first_written_place(struct rank *rank, const struct task_work *work,
                                              size_t first)
{
    for (size_t i = first; i < work->access_count; i++)
        if (work->accesses[i].mode & ACCESS_WRITE)
            return data_cargo(rank, work->accesses[i].handle).place;
    return (struct coordinates){ 0 };
}

void on_details(struct rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);

    /* Each start has its details once, which also bounds the work that they can cause. */
    if (!worker || !worker->kind || worker->has_details)
        return;
    worker->has_details = true;

    struct task *task = has_field(event, JOB) ? task_of(rank, field(event, JOB)) : worker->task;
    struct task_work *work = task_work_of(rank, task);
    work->parameters =
        worker->descriptions.length ? label_of(rank, &worker->descriptions) : rank->shared->no_data;
    work->footprint = (uint32_t)field(event, FOOTPRINT);
    work->kflops = field(event, KFLOPS);
    work->tag = field(event, TAG);
    if (context_of(event))
        trace_note_context(rank->trace, worker->kind, context_of(event));

    size_t first = first_shown_access(worker, work);
    struct details_entry details = {
        .task = { { worker->last_start.time_ns, worker->track, ENTRY_DETAILS },
                  worker->kind,
                  context_of(event) },
        .parameters = work->parameters,
        .numa_nodes = numa_nodes_of(rank, work, first),
        .job = task->job,
        .submit_order = task->submit_order,
        .size = field(event, SIZE),
        .tag = work->tag,
        .kflops = work->kflops,
        .footprint = work->footprint,
        .priority = task->priority,
        .iteration = task->iteration,
        .subiteration = task->subiteration,
        .written = first_written_place(rank, work, first),
    };
    entry_copy(&rank->batch->topics[TOPIC_TIMELINE], &details.task.entry);
}

void on_task_end(struct rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);

    if (!worker || field(event, HAS_NO_BODY))
        return;
    set_worker_state(rank, event->time_ns, worker,
                     worker->thread->is_sync ? STATE_OVERHEAD : STATE_IDLE, CATEGORY_OTHER);

    struct task *task = has_field(event, JOB) ? task_of(rank, field(event, JOB)) : worker->task;
    if (task)
        task_work_of(rank, task)->end_ns = event->time_ns;

    /* If its start is lost, nothing can be said of how long it took. */
    if (task && task == worker->task) {
        struct task_work *work = task->work;

        work->footprint = (uint32_t)field(event, FOOTPRINT);
        add_duration(&worker->executing_ns, work->start_ns, event->time_ns);
        worker_account(rank, worker, event->time_ns);
        EMIT(rank, TOPIC_EXECUTIONS, struct execution, worker->rate_begin.time_ns, event->time_ns,
             worker->kind, field(event, SIZE), work->footprint, worker->style->id,
             worker->last_start.time_ns, has_field(event, JOB) ? (int64_t)task->job : NO_JOB,
             worker->style, worker->track,
             worker->load.is_known ? worker->load.size : field(event, SIZE));
        flops_end_task(rank, worker, event_moment(event), work->kflops);
    }
    worker->unclaimed = task && task_find(rank, task->job) != task ? task : NULL;
    worker->claimant = NULL;
    worker->task = NULL;
    worker->kind = NULL;
    scheduler_note_run(rank, event->time_ns, worker, NULL);
}

/* Finishing a task may finish empty ones that waited for it, and those say so first. So the one
 * that ran is the last of its name to be done before the worker turns to something else. */
void execution_claim(struct rank *rank, struct worker *worker, struct task *task)
{
    if (!worker->unclaimed || worker->unclaimed->name != task->name)
        return;
    if (worker->claimant) {
        struct task_work *mistaken = worker->claimant->work;

        mistaken->start_ns = mistaken->end_ns = NO_TIME;
        mistaken->worker = NO_WORKER;
        mistaken->footprint = 0;
    }

    const struct task_work *ran = worker->unclaimed->work;
    struct task_work *work = task_work_of(rank, task);
    work->first_start_ns = work->start_ns = ran->start_ns;
    work->end_ns = ran->end_ns;
    work->worker = ran->worker;
    work->node = ran->node;
    work->footprint = ran->footprint;
    worker->claimant = task;
}
