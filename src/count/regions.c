/* Begins and ends regions. Each thread counts with one set that keeps running. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "count/region_thread.h"
#include "count/window.h"

static NOINLINE int claim_own_slowly(const char *name, const char *verb)
{
    KEEP_ERRNO;
    int result = own_regions || !name ? 0 : region_thread_add_own();

    if (!name)
        return fail(TALLY_EINVAL, "cannot %s a region whose name is NULL", verb);
    if (result == 0 && !region_thread_claim(own_regions))
        return fail(TALLY_ERUNNING,
                    "cannot %s a region in a signal handler that has interrupted "
                    "another region call",
                    verb);
    return result;
}

/* ---- Room ---- */

/* Open regions need their records until they end, so those get copies. */
static int next_block(struct region_thread *thread, size_t size)
{
    size_t copied = thread->copied_depth;
    struct record **originals = calloc(thread->depth - copied + 1, sizeof(struct record *));
    int result = originals ? 0 : fail_no_memory();

    for (; result == 0 && copied < thread->depth; copied++) {
        struct record **record = &thread->frames[copied].record;
        struct record *copy = malloc((*record)->size);

        if (!copy) {
            result = fail_no_memory();
            break;
        }
        originals[copied - thread->copied_depth] = *record;
        *record = memcpy(copy, *record, (*record)->size);
    }
    if (result == 0)
        result = region_log_next_block(&thread->log, size);
    for (size_t i = thread->copied_depth; result < 0 && i < copied; i++) {
        free(thread->frames[i].record);
        thread->frames[i].record = originals[i - thread->copied_depth];
    }
    if (result == 0)
        thread->copied_depth = thread->depth;
    free(originals);
    return result;
}

static ALWAYS_INLINE bool has_room(const struct region_thread *thread, size_t size)
{
    return likely(size <= (size_t)(thread->log.end - thread->log.next));
}

static ALWAYS_INLINE struct record *append(struct region_thread *thread, size_t size)
{
    struct record *record = (struct record *)thread->log.next;

    thread->log.next += size;
    record->size = size;
    return record;
}

static NOINLINE int prepare_to_begin(struct region_thread *thread, size_t size)
{
    GUEST_CALL;
    int result = thread->is_counting ? 0 : region_thread_start_counting(thread);

    if (result < 0)
        return result;
    if (thread->depth == thread->depth_allocated) {
        if (!ARRAY_MAKE_ROOM(thread->frames, thread->depth_allocated))
            return fail_no_memory();
        thread->frames[thread->depth_allocated++].mark = NULL;
    }
    if (!has_room(thread, size) && (result = next_block(thread, size)) < 0)
        return result;

    struct snapshot **mark = &thread->frames[thread->depth].mark;
    if (thread->set && !thread->is_plain && !*mark &&
        !(*mark = calloc(thread->set->body.part_count, sizeof **mark)))
        return fail_no_memory();
    return 0;
}

/* ---- Measuring ---- */

static NOINLINE void forget_counts(int64_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = TALLY_REGION_NO_COUNT;
}

static int64_t count_of(struct region_thread *thread, size_t index)
{
    struct tally_value value = window_member_value(thread->set, index, thread->totals);
    bool is_stand_in = thread->set->body.members[index].event != thread->events[index];

    thread->estimates |= value.quality == TALLY_ESTIMATED ? column_bit(index) : 0;
    return value.quality == TALLY_UNMEASURED || is_stand_in ? TALLY_REGION_NO_COUNT : value.count;
}

static NOINLINE void measure_from_mark(struct region_thread *thread, const struct frame *frame)
{
    KEEP_ERRNO;

    thread->estimates = 0;
    window_total_since(thread->set, frame->mark, thread->totals);
    for (size_t i = 0; i < thread->event_count; i++)
        thread->counts[i] = count_of(thread, i);
    if (!thread->absolute)
        return;
    window_total_since(thread->set, NULL, thread->totals);
    for (size_t i = 0; i < thread->event_count; i++)
        if (thread->absolute[i])
            thread->counts[i] = count_of(thread, i);
}

/* Stores what has been counted since the frame's beginning. `out` may be its record. */
static ALWAYS_INLINE void store_since(const struct region_thread *thread, const struct frame *frame,
                                      uint64_t now, struct record *out)
{
    const int64_t *begin = frame->record->counts;

    out->time = now - frame->record->time;
    for (size_t i = 0; i < thread->event_count; i++) {
        int64_t count = thread->counts[i];

        if (likely(thread->is_plain))
            count = unlikely((count | begin[i]) < 0) ? TALLY_REGION_NO_COUNT : count - begin[i];
        out->counts[i] = count;
    }
}

static ALWAYS_INLINE void read_plain(struct region_thread *thread, int64_t *counts)
{
    if (unlikely(tally_set_read_counts(thread->set, counts) != TALLY_EXACT))
        forget_counts(counts, thread->event_count);
}

static ALWAYS_INLINE void measure(struct region_thread *thread, const struct frame *frame)
{
    if (likely(thread->is_plain))
        read_plain(thread, thread->counts);
    else if (thread->set)
        measure_from_mark(thread, frame);
}

/* ---- The calls ---- */

static NOINLINE void set_mark(struct region_thread *thread, const struct frame *frame)
{
    KEEP_ERRNO;

    window_mark(thread->set, frame->mark);
}

static NOINLINE int fail_to_begin(int result, const char *name)
{
    KEEP_ERRNO;

    error_set("cannot begin the region '" NAME_FORMAT "': %s", name, tally_last_error());
    region_recording_tell_failure();
    return result;
}

static ALWAYS_INLINE int begin(struct region_thread *thread, const char *name)
{
    size_t name_size = strlen(name) + 1;
    size_t name_words = (name_size + 7) / 8;
    size_t size = sizeof(struct record) + 8 * (thread->event_count + name_words);

    if (unlikely(!thread->is_plain || thread->depth == thread->depth_allocated) ||
        !has_room(thread, size)) {
        int result = prepare_to_begin(thread, size);

        if (result < 0)
            return fail_to_begin(result, name);
    }

    struct frame *frame = &thread->frames[thread->depth];
    struct record *record = append(thread, size);
    char *own_name = record_name(record, thread->event_count);

    record->kind = RECORD_OPEN;
    record->parent = thread->depth++ ? frame[-1].number : -1;
    record->last_read = 0;
    memset(own_name + 8 * (name_words - 1), 0, 8);
    memcpy(own_name, name, name_size);
    frame->record = record;
    frame->place = region_log_place(&thread->log, record);
    frame->number = thread->regions_begun++;

    /* The counters come last, and first at the end, to leave our own work out. */
    record->time = thread->recorder ? region_recorder_begin(thread->recorder, own_name, name_words,
                                                            thread->depth > 1)
                                    : clock_stamp();
    if (likely(thread->is_plain))
        read_plain(thread, record->counts);
    else if (thread->set)
        set_mark(thread, frame);
    return 0;
}

static NOINLINE int fail_not_innermost(const struct region_thread *thread, const char *name)
{
    if (thread->depth == 0)
        return fail(TALLY_ESTOPPED,
                    "cannot end the region '" NAME_FORMAT "': none is open on this "
                    "thread",
                    name);
    return fail(TALLY_EINVAL,
                "cannot end the region '" NAME_FORMAT "': the innermost one is '" NAME_FORMAT "'",
                name, record_name(thread->frames[thread->depth - 1].record, thread->event_count));
}

static NOINLINE int write_copy_back(struct region_thread *thread, struct frame *frame)
{
    int result = region_log_put(frame->place, frame->record, frame->record->size);

    free(frame->record);
    thread->copied_depth = thread->depth;
    return result;
}

static ALWAYS_INLINE int end(struct region_thread *thread, const char *name)
{
    if (unlikely(thread->depth == 0))
        return fail_not_innermost(thread, name);

    struct frame *frame = &thread->frames[thread->depth - 1];
    measure(thread, frame);

    uint64_t now = clock_stamp();
    if (unlikely(strcmp(name, record_name(frame->record, thread->event_count)) != 0))
        return fail_not_innermost(thread, name);
    store_since(thread, frame, now, frame->record);
    frame->record->kind = RECORD_ENDED;
    if (thread->recorder)
        region_recorder_end(thread->recorder, now, frame->record->counts, thread->estimates,
                            thread->depth > 1);
    return unlikely(--thread->depth < thread->copied_depth) ? write_copy_back(thread, frame) : 0;
}

static int read_open(struct region_thread *thread, const char *name)
{
    GUEST_CALL;
    size_t size = sizeof(struct record) + thread->event_count * sizeof(int64_t);
    size_t depth = thread->depth;

    while (depth > 0 &&
           strcmp(name, record_name(thread->frames[depth - 1].record, thread->event_count)) != 0)
        depth--;
    if (depth == 0)
        return fail(TALLY_ESTOPPED,
                    "cannot read the region '" NAME_FORMAT "': it is not open on "
                    "this thread",
                    name);

    struct frame *frame = &thread->frames[depth - 1];
    measure(thread, frame);

    uint64_t now = clock_stamp();
    int result = has_room(thread, size) ? 0 : next_block(thread, size);
    if (result < 0)
        return result;

    struct record *record = append(thread, size);
    record->kind = RECORD_READ;
    record->last_read = frame->record->last_read;
    store_since(thread, frame, now, record);
    frame->record->last_read = region_log_place(&thread->log, record);
    return 0;
}

static ALWAYS_INLINE int run(int (*action)(struct region_thread *, const char *), const char *name,
                             const char *verb)
{
    struct region_thread *thread = own_regions;

    if (unlikely(!thread || !name) || !region_thread_try_claim(thread)) {
        int claimed = claim_own_slowly(name, verb);

        if (claimed < 0)
            return claimed;
        thread = own_regions;
    }

    int result = action(thread, name);
    region_thread_release(thread);
    return result;
}

int tally_region_begin(const char *name)
{
    return run(begin, name, "begin");
}

int tally_region_read(const char *name)
{
    return run(read_open, name, "read");
}

int tally_region_end(const char *name)
{
    return run(end, name, "end");
}

static int pause_counting(struct region_thread *thread, const char *unused)
{
    (void)unused;
    if (thread->depth > 0)
        return fail(TALLY_ERUNNING, "cannot pause inside the region '" NAME_FORMAT "'",
                    record_name(thread->frames[thread->depth - 1].record, thread->event_count));
    if (!thread->is_counting)
        return fail(TALLY_ESTOPPED, "this thread is counting no regions");
    region_thread_stop_counting(thread);
    return 0;
}

int tally_regions_pause(void)
{
    return own_regions ? run(pause_counting, "", "pause")
                       : fail(TALLY_ESTOPPED, "this thread is counting no regions");
}
