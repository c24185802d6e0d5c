#include "analysis/workers.h"

#include <sys/param.h>

enum {
    PEERS_MIN = 5,
    SLOW_FACTOR = 3
};

/* An interrupt or a page fault alone may take that long. */
static const int64_t EXCESS_MIN_NS = 100 * NS_PER_US;

/* ---- Time ---- */

static enum occupation occupation_in(const struct entry *entry)
{
    if (entry->flags & ENTRY_PAUSED)
        return OCCUPATION_NONE;
    if (entry->kind == ENTRY_TASK)
        return OCCUPATION_BUSY;
    if (entry->what == STATE_INITIALIZING || entry->what == STATE_DEINITIALIZING)
        return OCCUPATION_NONE;
    return entry->what == STATE_IDLE || entry->what == STATE_SLEEPING ? OCCUPATION_IDLE
                                                                      : OCCUPATION_OVERHEAD;
}

struct stretch worker_time_end(struct worker_time *worker, int64_t end_ns)
{
    struct stretch ended = { worker->occupation, worker->since_ns, MAX(end_ns, worker->since_ns) };

    worker->spent_ns[ended.occupation] += ended.end_ns - ended.begin_ns;
    if (ended.occupation != OCCUPATION_NONE) {
        worker->first_ns = worker->last_ns ? worker->first_ns : ended.begin_ns;
        worker->last_ns = ended.end_ns;
    }
    worker->since_ns = ended.end_ns;
    worker->occupation = OCCUPATION_NONE;
    return ended;
}

/* What is pushed belongs to the state below it, and so does what a thread does within a task. */
bool worker_time_take(struct worker_time *worker, const struct entry *entry, struct stretch *ended)
{
    bool is_within_task = worker->occupation == OCCUPATION_BUSY && entry->flags & ENTRY_OF_THREAD;

    if ((entry->kind != ENTRY_SET && entry->kind != ENTRY_TASK) || is_within_task)
        return false;

    enum occupation occupation = occupation_in(entry);
    if (occupation == worker->occupation)
        return false;
    *ended = worker_time_end(worker, entry->time_ns);
    worker->occupation = occupation;
    return true;
}

/* ---- Slow tasks ---- */

static int64_t length_of(const struct execution *execution)
{
    return execution->end_ns - execution->start_ns;
}

static int compare_kinds(const struct execution *a, const struct execution *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind->index, b->kind->index);
    if (a->footprint != b->footprint)
        return COMPARE(a->footprint, b->footprint);
    if (a->size != b->size)
        return COMPARE(a->size, b->size);
    return a->style->kind_name == b->style->kind_name
               ? 0
               : strcmp(a->style->kind_name, b->style->kind_name);
}

static int compare_executions(const void *left, const void *right)
{
    int order = compare_kinds(left, right);

    return order ? order : COMPARE(length_of(left), length_of(right));
}

static int compare_excesses(const void *left, const void *right)
{
    const struct slow_task *a = left;
    const struct slow_task *b = right;
    int order =
        COMPARE(length_of(b->execution) - b->median_ns, length_of(a->execution) - a->median_ns);

    return order ? order : COMPARE(a->execution->start_ns, b->execution->start_ns);
}

void find_slow_tasks(struct buffer *executions, struct buffer *slow)
{
    const struct execution *all = BUFFER_ITEMS(executions, struct execution);
    size_t count = BUFFER_COUNT(executions, struct execution);

    buffer_sort(executions, sizeof *all, compare_executions);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_kinds(&all[first], &all[end]) == 0)
            end++;

        int64_t median_ns = length_of(&all[first + (end - first) / 2]);
        for (size_t i = first; i < end && end - first >= PEERS_MIN; i++)
            if (median_ns > 0 && (double)length_of(&all[i]) > SLOW_FACTOR * (double)median_ns &&
                length_of(&all[i]) - median_ns >= EXCESS_MIN_NS)
                BUFFER_ADD(slow, struct slow_task, &all[i], median_ns);
    }
    buffer_sort(slow, sizeof(struct slow_task), compare_excesses);
}
