#include "trace/read/starpu/events/shapes.h"

#include "trace/read/starpu/events/handlers.h"

/* Whether the words from `index` on are text. Text has no zero byte before its last word, and a
 * number nearly always has one. */
static bool is_text_from(const struct event *event, size_t index)
{
    size_t length;
    const char *text = event_text(event, index, &length);

    if (index >= event->record.count)
        return true;
    if (length < (event->record.count - index - 1) * event->file->word_size)
        return false;

    /* A 32-bit address may have no zero byte either, but it usually has a control character. */
    for (size_t i = 0; event->file->word_size == 4 && i < length && i < 4; i++)
        if ((unsigned char)text[i] < ' ' && text[i] != '\t' && text[i] != '\n')
            return false;
    return true;
}

/* Some versions have a thread's id in the word where others have a short text. */
bool has_text_in_place(const struct starpu_rank *rank, const struct event *event)
{
    size_t index = event->rule->positions[TEXT];
    bool is_thread = index < event->record.count && thread_find(rank, event_word(event, index));

    return is_text_from(event, index) && !is_thread;
}

bool has_flags_in_place(const struct starpu_rank *rank, const struct event *event)
{
    (void)rank;
    return field(event, IS_EXCLUDED) <= 1 && field(event, HAS_NAME) <= 1 &&
           field(event, HAS_NO_BODY) <= 1;
}

bool has_thread_in_place(const struct starpu_rank *rank, const struct event *event)
{
    const struct thread *thread = thread_find(rank, field(event, THREAD));

    return thread && thread != thread_find(rank, event_word(event, event->record.count - 1));
}

/* The first word is a task's address if it is too large for a context's number. */
bool is_details_by_address(const struct starpu_rank *rank, const struct event *event)
{
    (void)rank;
    return event_word(event, 0) > UINT16_MAX;
}

/* The heap of an old program can be at addresses so low that they look like job ids. So this tests
 * the thread's word instead. */
bool is_by_address_and_thread(const struct starpu_rank *rank, const struct event *event)
{
    uint64_t id = field(event, THREAD);
    const struct thread *thread = thread_find(rank, id);
    bool is_worker_id = id <= INT32_MAX && id_map_get(&rank->workers, id);

    return thread && thread->role == ROLE_WORKER &&
           (!is_worker_id || is_address(event, event_word(event, 0)));
}

/* Later versions may have a thread in the same word, but only old ones begin a task with no job id.
 */
bool is_end_by_address(const struct starpu_rank *rank, const struct event *event)
{
    const struct thread *thread = thread_find(rank, field(event, THREAD));
    const struct task *task = thread && thread->worker ? thread->worker->task : NULL;

    return task && task->is_anonymous;
}

/* A lone word may be a nameless task's address; see tasks.c. */
bool is_name_without_thread(const struct starpu_rank *rank, const struct event *event)
{
    bool is_lone_word = event->record.count == 2 && rank->file->dialect.is_before_1_4;

    return is_lone_word || has_text_in_place(rank, event);
}

/* Where 1.3 has a flag and a name, master has a thread and a flag. */
bool is_start_with_thread(const struct starpu_rank *rank, const struct event *event)
{
    (void)rank;
    return field(event, THREAD) != 0 && field(event, HAS_NO_BODY) <= 1;
}

/* Word 3 is the home node in 1.4, and the description before. Only an empty one looks like a node.
 */
bool is_register_without_max_size(const struct starpu_rank *rank, const struct event *event)
{
    enum {
        LOWEST_TWO_LETTERS = 0x2020
    };
    uint64_t word = event_word(event, 3);
    size_t length;

    event_text(event, 3, &length);
    if (event->record.count <= 4 && word == 0)
        return event->record.count == 3 || rank->file->dialect.is_before_1_4;
    if (event->record.count == 4 && length == 1)
        return rank->file->dialect.is_before_1_4;
    return length > 1 && word >= LOWEST_TWO_LETTERS && (int32_t)word != -1;
}

/* Word 5 is the handle in the layout with NUMA nodes, and a job on StarPU's main branch. */
bool is_send_with_numa_nodes(const struct starpu_rank *rank, const struct event *event)
{
    (void)rank;
    return long_field(event, HANDLE, 0) != NO_JOB && is_address(event, field(event, HANDLE));
}

bool has_old_mpi_codes(const struct starpu_rank *rank, const struct event *event)
{
    (void)event;
    return rank->file->dialect.has_old_mpi_codes;
}
