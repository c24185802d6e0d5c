#include "analysis/workers.h"

#include <stdlib.h>

#include "base/log.h"

enum {
    PEERS_MIN = 5,
    SLOW_FACTOR = 3
};

/* An interrupt or a page fault alone may take that long. */
static const int64_t EXCESS_MIN_NS = 100 * NS_PER_US;

/* Tasks of one codelet, size of data and kind of worker. */
struct peer_group {
    const struct task_run *first;
    size_t count;
};

struct rank_workers {
    struct buffer times;  /* struct worker_time, by track */
    struct buffer runs;   /* struct task_run; when the rank has ended, peers lie together */
    struct buffer groups; /* struct peer_group */
};

void workers_open(struct workers *workers, const struct trace *trace)
{
    workers->rank_count = trace->rank_count;
    workers->ranks = must_have(calloc(trace->rank_count + 1, sizeof *workers->ranks));
}

void workers_free(struct workers *workers)
{
    for (size_t i = 0; i < workers->rank_count; i++) {
        buffer_free(&workers->ranks[i].times);
        buffer_free(&workers->ranks[i].runs);
        buffer_free(&workers->ranks[i].groups);
    }
    free(workers->ranks);
}

/* ---- Peers ---- */

static int64_t length_of(const struct task_run *run)
{
    return run->end_ns - run->start_ns;
}

/* Any order will do that keeps peers together. */
static int compare_peers(const void *left, const void *right)
{
    const struct task_run *a = left;
    const struct task_run *b = right;

    if (a->kind != b->kind)
        return COMPARE((uintptr_t)a->kind, (uintptr_t)b->kind);
    if (a->footprint != b->footprint)
        return COMPARE(a->footprint, b->footprint);
    if (a->bytes != b->bytes)
        return COMPARE(a->bytes, b->bytes);
    return a->track->device == b->track->device ? 0 : strcmp(a->track->device, b->track->device);
}

static void group_peers(struct rank_workers *rank)
{
    struct peer_group *group = NULL;

    buffer_sort(&rank->runs, sizeof(struct task_run), compare_peers);
    BUFFER_FOR_EACH (const struct task_run, run, &rank->runs) {
        if (!group || compare_peers(group->first, run) != 0)
            group = BUFFER_ADD(&rank->groups, struct peer_group, run);
        group->count++;
    }
}

/* ---- Time ---- */

static enum occupation occupation_of(enum category category)
{
    switch (category) {
    case CATEGORY_TASK:
        return OCCUPATION_BUSY;
    case CATEGORY_IDLE:
        return OCCUPATION_IDLE;
    case CATEGORY_SETUP:
        return OCCUPATION_NONE;
    default:
        return OCCUPATION_OVERHEAD;
    }
}

static int64_t argument_or(const struct slice *slice, enum argument_key key, int64_t otherwise)
{
    const struct argument *argument = slice_argument(slice, key);

    return argument ? argument->value : otherwise;
}

static void take_slice(struct rank_workers *rank, const struct track *track,
                       const struct slice *slice)
{
    struct worker_time *time = buffer_item_at(&rank->times, track->index, sizeof *time);
    enum occupation occupation = occupation_of(slice->kind->category);

    if (occupation == OCCUPATION_NONE)
        return;
    time->spent_ns[occupation] += slice->entry.time_ns - slice->begin_ns;
    time->first_ns = time->last_ns ? time->first_ns : slice->begin_ns;
    time->last_ns = slice->entry.time_ns;
    if (occupation != OCCUPATION_BUSY || slice->entry.flags & ENTRY_UNFINISHED)
        return;
    time->task_count++;
    if (!(slice->entry.flags & ENTRY_CLIPPED))
        BUFFER_ADD(&rank->runs, struct task_run, slice->kind, track, slice->begin_ns,
                   slice->entry.time_ns, argument_or(slice, ARGUMENT_JOB, NO_JOB),
                   argument_or(slice, ARGUMENT_BYTES, 0),
                   argument_or(slice, ARGUMENT_FOOTPRINT, 0));
}

void workers_take(struct workers *workers, const struct batch *batch)
{
    if (!batch->rank)
        return;

    struct rank_workers *rank = &workers->ranks[batch->rank->index];
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        const struct slice *slice = (const struct slice *)entry;
        const struct track *track = batch->tracks[entry->track];

        if (entry->kind == ENTRY_SLICE && slice->depth == 0 && track->kind == TRACK_WORKER)
            take_slice(rank, track, slice);
    }
    if (batch->is_last)
        group_peers(rank);
}

struct worker_time workers_time_of(const struct workers *workers, const struct track *track)
{
    const struct buffer *times = &workers->ranks[track->rank->index].times;

    if (track->index >= BUFFER_COUNT(times, struct worker_time))
        return (struct worker_time){ 0 };
    return BUFFER_ITEMS(times, struct worker_time)[track->index];
}

/* ---- Slow tasks ---- */

/* Returns the value that would be in the middle if they were sorted, and reorders them. */
static int64_t select_median(int64_t *values, size_t count)
{
    size_t middle = count / 2;

    for (size_t low = 0, high = count, round = 0;; round++) {
        int64_t pivot = values[low + id_mix(round, high) % (high - low)];
        size_t below = low;
        size_t above = high;

        for (size_t i = low; i < above;) {
            int64_t value = values[i];
            size_t place = value < pivot ? below++ : value > pivot ? --above : i;

            values[i] = values[place];
            values[place] = value;
            i += value <= pivot;
        }
        if (middle >= below && middle < above)
            return pivot;
        if (middle < below)
            high = below;
        else
            low = above;
    }
}

/* The groups are those of all ranks for one kind of peers. */
static void find_slow_peers(const struct peer_group *groups, const struct peer_group *end,
                            struct buffer *lengths, struct buffer *slow)
{
    lengths->length = 0;
    for (const struct peer_group *group = groups; group < end; group++)
        for (size_t i = 0; i < group->count; i++)
            BUFFER_ADD(lengths, int64_t, length_of(&group->first[i]));
    if (BUFFER_COUNT(lengths, int64_t) < PEERS_MIN)
        return;

    int64_t median_ns =
        select_median(BUFFER_ITEMS(lengths, int64_t), BUFFER_COUNT(lengths, int64_t));
    for (const struct peer_group *group = groups; group < end && median_ns > 0; group++)
        for (const struct task_run *run = group->first; run < group->first + group->count; run++)
            if ((double)length_of(run) > SLOW_FACTOR * (double)median_ns &&
                length_of(run) - median_ns >= EXCESS_MIN_NS)
                BUFFER_ADD(slow, struct slow_task, run, median_ns);
}

static int compare_groups(const void *left, const void *right)
{
    return compare_peers(((const struct peer_group *)left)->first,
                         ((const struct peer_group *)right)->first);
}

static int compare_excesses(const void *left, const void *right)
{
    const struct slow_task *a = left;
    const struct slow_task *b = right;
    int order = COMPARE(length_of(b->run) - b->median_ns, length_of(a->run) - a->median_ns);

    order = order ? order : COMPARE(a->run->start_ns, b->run->start_ns);
    return order ? order : COMPARE(a->run->track->number, b->run->track->number);
}

void workers_find_slow_tasks(const struct workers *workers, struct buffer *slow)
{
    struct buffer all = { 0 };
    struct buffer lengths = { 0 };

    for (size_t i = 0; i < workers->rank_count; i++)
        BUFFER_FOR_EACH (const struct peer_group, group, &workers->ranks[i].groups)
            buffer_append(&all, group, sizeof *group);
    buffer_sort(&all, sizeof(struct peer_group), compare_groups);

    const struct peer_group *groups = BUFFER_ITEMS(&all, struct peer_group);
    size_t count = BUFFER_COUNT(&all, struct peer_group);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_groups(&groups[first], &groups[end]) == 0)
            end++;
        find_slow_peers(&groups[first], &groups[end], &lengths, slow);
    }
    buffer_sort(slow, sizeof(struct slow_task), compare_excesses);
    buffer_free(&all);
    buffer_free(&lengths);
}
