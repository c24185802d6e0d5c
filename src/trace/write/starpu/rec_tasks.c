/* tasks.rec */
#include "base/prefetch.h"
#include "trace/write/starpu/rec.h"

static const struct task_work NO_WORK = {
    .ready_ns = NO_TIME, .start_ns = NO_TIME, .end_ns = NO_TIME, .worker = NO_WORKER
};

static void write_dependencies(struct buffer *out, const struct prefix *prefix,
                               const struct dependency *first)
{
    put(out, "DependsOn:");
    for (const struct dependency *each = first; each; each = each->next) {
        put_char(out, ' ');
        put_job(out, prefix, each->job);
    }
    put_char(out, '\n');
    if (!first->label)
        return;
    put(out, "DepLabels:");
    for (const struct dependency *each = first; each; each = each->next) {
        put_char(out, ' ');
        if (each->label)
            put_label(out, each->label, rec_escape);
    }
    put_char(out, '\n');
}

static void put_mode(struct buffer *out, uint32_t mode)
{
    static const struct {
        enum access_mode mode;
        const char *letters;
    } modes[] = { { ACCESS_READ, "R" },   { ACCESS_WRITE, "W" },          { ACCESS_SCRATCH, "S" },
                  { ACCESS_REDUCE, "X" }, { ACCESS_MPI_REDUCE, "X-mpi" }, { ACCESS_COMMUTE, "C" } };

    for (size_t i = 0; i < LENGTH(modes); i++)
        if (mode & modes[i].mode)
            put(out, modes[i].letters);
}

static void write_accesses(struct buffer *out, const struct task_work *work)
{
    const struct access *end = work->accesses + work->access_count;

    put(out, "Handles:");
    for (const struct access *access = work->accesses; access < end; access++) {
        put_char(out, ' ');
        put_hex(out, access->handle, 1);
    }
    put(out, "\nModes:");
    for (const struct access *access = work->accesses; access < end; access++) {
        put_char(out, ' ');
        put_mode(out, access->mode);
    }
    put(out, "\nSizes:");
    for (const struct access *access = work->accesses; access < end; access++) {
        put_char(out, ' ');
        put_unsigned(out, access->size);
    }
    put(out, "\nNumaNodes:");
    for (const struct access *access = work->accesses; access < end; access++) {
        put_char(out, ' ');
        put_bit_numbers(out, access->numa_nodes);
    }
    put_char(out, '\n');
}

static void write_name_and_source(struct buffer *out, const struct task *task,
                                  const struct task_work *work)
{
    if (task->name)
        rec_text(out, "Name: ", task->name);
    if (work->model)
        rec_text(out, "Model: ", work->model);
    if (work->file) {
        rec_text(out, "File: ", work->file);
        rec_signed(out, "Line: ", work->line);
    }
}

static void write_iteration(struct buffer *out, const struct task *task)
{
    put(out, "Iteration: ");
    put_signed(out, task->iteration);
    if (task->subiteration != NO_ITERATION) {
        put_char(out, ' ');
        put_signed(out, task->subiteration);
    }
    put_char(out, '\n');
}

static void write_nesting_and_end_dependencies(struct buffer *out, const struct task_work *work)
{
    if (work->knows_nesting) {
        rec_unsigned(out, "Bubble: ", work->has_subtasks);
        rec_unsigned(out, "ParentBubble: ", work->parent_job);
        if (work->level >= 0)
            rec_signed(out, "Level: ", work->level);
    }
    for (const struct dependency *each = work->end_dependencies; each; each = each->next) {
        put(out, each == work->end_dependencies ? "EndDependencies: " : "");
        put_unsigned(out, each->job);
        put(out, each->next ? ", " : "\n");
    }
}

static void write_task(struct buffer *out, const struct prefix *prefix, int rank,
                       const struct task *task)
{
    const struct task_work *work = task->work ? task->work : &NO_WORK;

    write_name_and_source(out, task, work);
    rec_job(out, "JobId: ", prefix, task->job);
    if (task->submit_order)
        rec_unsigned(out, "SubmitOrder: ", task->submit_order);
    rec_signed(out, "Priority: ", task->priority);
    if (task->dependencies)
        write_dependencies(out, prefix, task->dependencies);
    rec_hex(out, "Tag: ", work->tag);
    if (work->start_ns != NO_TIME) {
        rec_signed(out, "WorkerId: ", work->worker);
        rec_signed(out, "MemoryNode: ", work->node);
    }
    rec_time(out, "SubmitTime: ", task->submit_ns);
    rec_time(out, "ReadyTime: ", work->ready_ns);
    rec_time(out, "StartTime: ", work->start_ns);
    rec_time(out, "EndTime: ", work->end_ns);
    rec_hex(out, "Footprint: ", work->footprint);
    if (work->kflops) {
        put(out, "GFlop: ");
        put_millionths(out, (int64_t)work->kflops);
        put_char(out, '\n');
    }
    if (task->iteration != NO_ITERATION)
        write_iteration(out, task);
    if (work->parameters)
        rec_text(out, "Parameters: ", work->parameters);
    if (work->access_count > 0)
        write_accesses(out, work);
    rec_signed(out, "MPIRank: ", rank);
    write_nesting_and_end_dependencies(out, work);
    rec_end(out);
}

static void write_wont_use(struct buffer *out, int rank, const struct task *hint)
{
    rec_word(out, "Control: ", "WontUse");
    rec_unsigned(out, "JobId: ", hint->job);
    rec_unsigned(out, "SubmitOrder: ", hint->submit_order);
    rec_time(out, "SubmitTime: ", hint->submit_ns);
    rec_hex(out, "Handles: ", hint->work->accesses[0].handle);
    rec_signed(out, "MPIRank: ", rank);
    rec_end(out);
}

/* The tasks have left the cache, and a pointer can be followed only once it has arrived. */
static ALWAYS_INLINE void prefetch_tasks(const struct task_item *item, const struct task_item *end)
{
    enum {
        NEAR = 4,
        MIDDLE = 8,
        FAR = 12
    };

    if (end - item <= FAR)
        return;
    prefetch_bytes(item[FAR].task, sizeof(struct task));
    prefetch_bytes(item[MIDDLE].task->dependencies, 1);
    prefetch_bytes(item[MIDDLE].task->last_dependency, 1);
    prefetch_bytes(item[MIDDLE].task->work, sizeof(struct task_work));
    if (item[NEAR].task->work)
        prefetch_bytes(item[NEAR].task->work->accesses, sizeof(struct access));
}

static void write_batch(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    struct prefix prefix = prefix_of(writing->trace, shown_rank(batch->rank));
    const struct buffer *items = &batch->topics[TOPIC_TASKS];

    BUFFER_FOR_EACH (const struct task_item, item, items) {
        prefetch_tasks(item, (const void *)(items->bytes + items->length));
        if (item->task->is_wont_use)
            write_wont_use(out, shown_rank(batch->rank), item->task);
        else if (!item->task->is_excluded)
            write_task(out, &prefix, shown_rank(batch->rank), item->task);
    }
}

const struct writer tasks_writer = { "tasks", "tasks.rec", TOPIC_BIT(TOPIC_TASKS),
                                     .write = write_batch };
