/* What the program says of its tasks, and the graph that they form. */
#include "base/prefetch.h"
#include "base/text/escape.h"
#include "trace/read/starpu/events/handlers.h"

enum {
    TYPE_INTERNAL = 1,
    TYPE_ACQUISITION = 2,

    /* Jobs are numbered in order, so neighbours share an entry of the hash table. */
    PAGE_LENGTH = 32
};

struct task_page {
    struct task *tasks[PAGE_LENGTH];
};

struct task *task_find(const struct starpu_rank *rank, uint64_t job)
{
    struct task_page *page = id_map_get(&rank->task_pages, job / PAGE_LENGTH);

    return page ? page->tasks[job % PAGE_LENGTH] : NULL;
}

struct task *task_make(struct starpu_rank *rank, uint64_t job)
{
    return ARENA_NEW(&rank->arena, struct task, .job = job, .first_mention_ns = rank->now_ns,
                     .submit_ns = NO_TIME, .iteration = NO_ITERATION, .subiteration = NO_ITERATION);
}

static NOINLINE struct task *add_task(struct starpu_rank *rank, uint64_t job)
{
    struct task_page *page = id_map_get(&rank->task_pages, job / PAGE_LENGTH);
    struct task *task = task_make(rank, job);

    if (!page) {
        page = ARENA_NEW(&rank->page_arena, struct task_page, { NULL });
        id_map_put(&rank->task_pages, job / PAGE_LENGTH, page);
    }
    page->tasks[job % PAGE_LENGTH] = task;
    if (trace_wants(rank->trace, TOPIC_TASKS))
        BUFFER_ADD(&rank->tasks, struct task_item, task);
    return task;
}

struct task *task_of(struct starpu_rank *rank, uint64_t job)
{
    struct task *task = task_find(rank, job);

    return task ? task : add_task(rank, job);
}

static struct task *event_task(struct starpu_rank *rank, const struct event *event)
{
    return task_of(rank, field(event, JOB));
}

struct task_work *task_work_of(struct starpu_rank *rank, struct task *task)
{
    if (!task->work)
        task->work =
            ARENA_NEW(&rank->arena, struct task_work, .ready_ns = NO_TIME, .start_ns = NO_TIME,
                      .end_ns = NO_TIME, .worker = NO_WORKER, .level = -1);
    return task->work;
}

static struct task_work *event_work(struct starpu_rank *rank, const struct event *event)
{
    return task_work_of(rank, event_task(rank, event));
}

/* ---- The graph ---- */

/* A task that is the source of a drawn edge must be drawn too. */
static bool is_visible(const struct starpu_rank *rank, const struct task *task)
{
    if (task->has_drawn_edge)
        return true;
    if (task->is_internal && !rank->options.shows_internal_tasks)
        return false;
    return !(task->is_acquisition && rank->options.hides_acquisitions);
}

static bool is_drawn(const struct starpu_rank *rank, const struct task *task)
{
    return is_visible(rank, task) && !task->is_excluded;
}

#define DRAW(rank, ...) EMIT(rank, TOPIC_GRAPH, struct graph_item, __VA_ARGS__)

static const struct worker_style *style_of_thread(struct starpu_rank *rank,
                                                  const struct event *event)
{
    struct thread *thread = has_field(event, THREAD) ? event_worker_thread(rank, event) : NULL;

    return thread ? thread->worker->style : NULL;
}

static void set_type(struct task *task, uint64_t type)
{
    task->is_internal = type & TYPE_INTERNAL;
    task->is_acquisition = type & TYPE_ACQUISITION;
}

static void append_dependency(struct starpu_rank *rank, struct dependency **first,
                              struct dependency **last, uint64_t job, const struct label *label)
{
    struct dependency *added = ARENA_NEW(&rank->arena, struct dependency, NULL, job, label);

    if (*last)
        (*last)->next = added;
    else
        *first = added;
    *last = added;
}

static void add_flow(struct starpu_rank *rank, enum flow_kind kind, int64_t from, int64_t to)
{
    if (trace_wants(rank->trace, TOPIC_FLOWS))
        EMIT(rank, TOPIC_FLOWS, struct flow, kind, { NO_TIME, from, RANK_TRACK },
             { NO_TIME, to, RANK_TRACK });
}

/* In the model a tag is two jobs that take no time. The first waits for the tag's dependencies and
 * holds its task back. The second waits for both, and is what others depend on. Their numbers are
 * negative, since StarPU's own never are. */
struct tag_jobs {
    int64_t ready, done;
};

static struct tag_jobs jobs_of_tag(struct starpu_rank *rank, uint64_t tag)
{
    size_t number = id_map_get_index(&rank->tag_numbers, tag);
    bool is_new = number == SIZE_MAX;

    if (is_new) {
        number = rank->tag_count++;
        id_map_put_index(&rank->tag_numbers, tag, number);
    }

    struct tag_jobs jobs = { NO_JOB - 1 - 2 * (int64_t)number, NO_JOB - 2 - 2 * (int64_t)number };
    if (is_new)
        add_flow(rank, FLOW_DEPENDENCY, jobs.ready, jobs.done);
    return jobs;
}

/* Most tasks only order others, and need no memory unless one of StarPU's files lists them. */
static bool wants_all_tasks(const struct starpu_rank *rank)
{
    return rank->trace->wanted_topics & (TOPIC_BIT(TOPIC_TASKS) | TOPIC_BIT(TOPIC_GRAPH));
}

void on_dependency(struct starpu_rank *rank, const struct event *event)
{
    add_flow(rank, FLOW_DEPENDENCY, (int64_t)field(event, OTHER_JOB), (int64_t)field(event, JOB));
    if (!wants_all_tasks(rank))
        return;

    struct task *after = event_task(rank, event);
    struct task *before = task_of(rank, field(event, OTHER_JOB));
    const struct label *label = has_field(event, TEXT) ? text_field(rank, event) : NULL;

    if (has_field(event, TYPE))
        set_type(after, field(event, TYPE));
    append_dependency(rank, &after->dependencies, &after->last_dependency, before->job, label);
    if (is_visible(rank, before) && is_visible(rank, after)) {
        before->has_drawn_edge = true;
        DRAW(rank, GRAPH_TASK_EDGE, .id = before->job, .other = after->job, .text = label);
    }
}

void on_end_dependency(struct starpu_rank *rank, const struct event *event)
{
    struct task *task = event_task(rank, event);
    struct task_work *work = task_work_of(rank, task);
    uint64_t other = field(event, OTHER_JOB);

    add_flow(rank, FLOW_END_DEPENDENCY, (int64_t)other, (int64_t)task->job);
    append_dependency(rank, &work->end_dependencies, &work->last_end_dependency, other, NULL);
    if (is_drawn(rank, task))
        DRAW(rank, GRAPH_TASK_END_DEPENDENCY, .id = task->job, .other = other);
}

void on_tag(struct starpu_rank *rank, const struct event *event)
{
    if (trace_wants(rank->trace, TOPIC_FLOWS)) {
        struct tag_jobs tag = jobs_of_tag(rank, field(event, TAG));

        add_flow(rank, FLOW_DEPENDENCY, tag.ready, (int64_t)field(event, JOB));
        add_flow(rank, FLOW_DEPENDENCY, (int64_t)field(event, JOB), tag.done);
    }
    DRAW(rank, GRAPH_TAG_OF_TASK, .id = field(event, TAG), .other = field(event, JOB));
}

void on_tag_dependency(struct starpu_rank *rank, const struct event *event)
{
    if (trace_wants(rank->trace, TOPIC_FLOWS)) {
        int64_t before = jobs_of_tag(rank, field(event, OTHER_TAG)).done;

        add_flow(rank, FLOW_DEPENDENCY, before, jobs_of_tag(rank, field(event, TAG)).ready);
    }
    DRAW(rank, GRAPH_TAG_EDGE, .id = field(event, OTHER_TAG), .other = field(event, TAG),
         .time_ns = event->time_ns);
}

void on_tag_done(struct starpu_rank *rank, const struct event *event)
{
    const struct label *name = field(event, HAS_NAME) ? text_field(rank, event) : NULL;

    DRAW(rank, GRAPH_TAG, .id = field(event, TAG), .text = name ? name : rank->shared->unknown,
         .time_ns = event->time_ns, .worker = style_of_thread(rank, event));
}

void on_phase(struct starpu_rank *rank, const struct event *event)
{
    DRAW(rank, GRAPH_PHASE, .id = ++rank->serials.phase, .time_ns = event->time_ns);
}

/* ---- Properties ---- */

void on_submit(struct starpu_rank *rank, const struct event *event)
{
    if (!wants_all_tasks(rank) && !trace_wants(rank->trace, TOPIC_STARPU_TIMELINE) &&
        !trace_wants(rank->trace, TOPIC_TASK_STAGES))
        return;

    struct task *task = event_task(rank, event);

    task->submit_ns = event->time_ns;
    task->submit_order = field(event, ORDER);
    task->priority = int_field(event, PRIORITY);
    task->iteration = (int32_t)long_field(event, ITERATION, NO_ITERATION);
    task->subiteration = (int32_t)long_field(event, SUBITERATION, NO_ITERATION);
    set_type(task, field(event, TYPE));
}

/* For a task with no name, late 1.3 records the address of the word "unknown". This guesses whether
 * a name is such an address. The graph follows the guess, and tasks.rec keeps the recorded bytes.
 */
static bool has_address_for_name(const struct event *event)
{
    unsigned char bytes[sizeof(uint64_t) + 1] = { 0 };

    if (event->record.count != 2 || !is_address(event, event_word(event, 1)))
        return false;
    memcpy(bytes, event->record.words + event->file->word_size, event->file->word_size);
    for (size_t i = 0; i < event->file->word_size; i += utf8_length(bytes + i)) {
        bool is_control = bytes[i] < ' ' ? bytes[i] || bytes[i + 1] : bytes[i] == 0x7f;

        if (is_control || !utf8_length(bytes + i))
            return true;
    }
    return false;
}

void on_task_name(struct starpu_rank *rank, const struct event *event)
{
    struct task *task = event_task(rank, event);
    bool is_nameless = has_field(event, HAS_NAME) && !field(event, HAS_NAME);

    /* Tasks end long after they were made, but in roughly that order. */
    prefetch_after(task);
    if (!task->name)
        task->name = is_nameless ? rank->shared->unknown : text_field(rank, event);
    if (has_field(event, IS_EXCLUDED))
        task->is_excluded = field(event, IS_EXCLUDED);
    if (is_drawn(rank, task))
        DRAW(rank, GRAPH_TASK, task->colour, task->job,
             .text = has_address_for_name(event) ? rank->shared->unknown : task->name,
             .iteration = task->iteration, .subiteration = task->subiteration,
             .worker = style_of_thread(rank, event));
}

void on_task_done(struct starpu_rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);

    on_task_name(rank, event);
    if (worker)
        execution_assign(rank, worker, event_task(rank, event));
}

void on_model(struct starpu_rank *rank, const struct event *event)
{
    event_work(rank, event)->model = text_field(rank, event);
}

void on_colour(struct starpu_rank *rank, const struct event *event)
{
    event_task(rank, event)->colour = field(event, VALUE) & 0xffffff;
}

void on_source_line(struct starpu_rank *rank, const struct event *event)
{
    struct task *task = event_task(rank, event);
    struct task_work *work = task_work_of(rank, task);

    work->file = text_field(rank, event);
    work->line = int_field(event, VALUE);
    if (is_drawn(rank, task))
        DRAW(rank, GRAPH_TASK_SOURCE, .id = task->job, .other = (uint64_t)work->line,
             .text = work->file);
}

void on_exclusion(struct starpu_rank *rank, const struct event *event)
{
    event_task(rank, event)->is_excluded = field(event, IS_EXCLUDED);
}

void on_nesting(struct starpu_rank *rank, const struct event *event)
{
    struct task *task = event_task(rank, event);
    struct task_work *work = task_work_of(rank, task);

    work->knows_nesting = true;
    work->has_subtasks = field(event, VALUE);
    work->parent_job = field(event, PARENT);
    if (is_drawn(rank, task))
        DRAW(rank, GRAPH_TASK_NESTING, .id = task->job, .other = work->parent_job,
             .has_subtasks = work->has_subtasks);
}

void on_recursion(struct starpu_rank *rank, const struct event *event)
{
    struct task_work *work = event_work(rank, event);

    work->knows_nesting = true;
    work->level = int_field(event, VALUE);
    work->parent_job = field(event, PARENT);
}

static void add_access(struct starpu_rank *rank, struct task_work *work, struct access access)
{
    enum {
        FIRST_CAPACITY = 4
    };
    size_t count = work->access_count;
    bool is_full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);

    if (is_full) {
        size_t capacity = count ? 2 * count : FIRST_CAPACITY;
        struct access *larger = arena_take(&rank->arena, capacity * sizeof access);

        if (count)
            memcpy(larger, work->accesses, count * sizeof access);
        work->accesses = larger;
    }
    work->accesses[work->access_count++] = access;
}

void on_access(struct starpu_rank *rank, const struct event *event)
{
    struct access access = { .handle = field(event, HANDLE),
                             .size = field(event, SIZE),
                             .numa_nodes = long_field(event, NUMA_NODES, -1),
                             .mode = (uint32_t)field(event, MODE) };

    add_access(rank, event_work(rank, event), access);
}

void on_access_numa(struct starpu_rank *rank, const struct event *event)
{
    struct task_work *work = event_work(rank, event);
    uint64_t index = field(event, INDEX);

    if (index < work->access_count)
        work->accesses[index].numa_nodes = long_field(event, NUMA_NODES, -1);
}

void on_wont_use(struct starpu_rank *rank, const struct event *event)
{
    struct task *hint = task_make(rank, field(event, JOB));

    hint->is_wont_use = true;
    hint->submit_order = field(event, ORDER);
    hint->submit_ns = event->time_ns;
    add_access(rank, task_work_of(rank, hint), (struct access){ field(event, HANDLE) });
    EMIT(rank, TOPIC_TASKS, struct task_item, hint);
}

void on_papi_count(struct starpu_rank *rank, const struct event *event)
{
    struct task_count count = { event->time_ns, field(event, JOB), (int64_t)field(event, VALUE),
                                (uint32_t)field(event, KIND) };
    const struct task *task = task_find(rank, count.job);
    struct worker *worker =
        task && task->work ? id_map_get(&rank->workers, (uint32_t)task->work->worker) : NULL;

    buffer_append(&rank->batch->topics[TOPIC_COUNTS], &count, sizeof count);
    /* StarPU records the counts just before the task's end. */
    if (worker && worker->task == task)
        buffer_append(&worker->counts, &count, sizeof count);
}
