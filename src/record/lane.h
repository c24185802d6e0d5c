/* Writes records, so that each is in the file as soon as it is whole, with no system call. The
 * newest are in a mapped block, which the kernel keeps whatever becomes of the process.
 *
 * A lane serves one thread at a time. Failures are negative errno values. */
#pragma once

#include <tally/tally.h>

#include "base/util.h"
#include "os/guest_file.h"
#include "record/format.h"

/* One rank's file, as one process has it. */
struct recording {
    struct file_header *header;
    struct guest_file file;
    char *path;
    int64_t clock_offset_ns; /* from CLOCK_MONOTONIC to the file's times */
};

/* Joins a file that has a header. -EXDEV if that is another machine's, or of another version.
 * `inherited` is NULL, or names a descriptor of it, for a process that could not open the path. */
int recording_open(struct recording *recording, const char *path, const char *inherited);

/* Leaves a sentence for whoever reads the file, unless there is one of that kind. */
void recording_tell(const struct recording *recording, enum trouble trouble, const char *format,
                    ...) PRINTF_LIKE(3, 4);

/* The wall clock less CLOCK_MONOTONIC, at present. */
int64_t recording_clock_offset_ns(void);

int64_t recording_now_ns(const struct recording *recording);

void recording_read_boot_id(char *id, size_t size);

struct lane {
    const struct recording *recording;
    struct block *block;
    uint64_t seed;
    size_t used;
    size_t capacity; /* 0 once it has failed */

    /* The thread's and its columns' records, with which every block begins again. */
    size_t context_begin, context_end;
};

/* From a failure on, here or later, a lane takes no more records, and the file says why. */
int lane_open(struct lane *lane, const struct recording *recording);

/* False if the lane has failed. */
bool lane_turn_block(struct lane *lane);

/* A record that is being written, word by word. */
struct draft {
    uint64_t *head, *next;
    uint64_t shape, hash;
};

/* False if there is no room, and then nothing may be written. */
static ALWAYS_INLINE bool draft_begin(struct draft *draft, struct lane *lane, enum record_type type,
                                      size_t count)
{
    if (unlikely(lane->used + count >= lane->capacity) && !lane_turn_block(lane))
        return false;
    draft->head = &lane->block->words[lane->used];
    draft->next = draft->head + 1;
    draft->shape = record_shape(type, count);
    draft->hash = check_step(0, lane->seed ^ draft->shape << 16);
    return true;
}

static ALWAYS_INLINE void draft_add(struct draft *draft, uint64_t word)
{
    *draft->next++ = word;
    draft->hash = check_step(draft->hash, word);
}

static ALWAYS_INLINE void draft_commit(const struct draft *draft, struct lane *lane)
{
    struct block *block = lane->block;
    size_t used = (size_t)(draft->next - block->words);

    *draft->head = draft->hash >> 32 << 32 | draft->shape;
    lane->used = used;
    atomic_store_explicit(&block->used, block_used((uint32_t)used), memory_order_release);
}

/* A record of `size` bytes and then some texts, up to a NULL. */
void lane_put(struct lane *lane, enum record_type type, const void *bytes, size_t size,
              const char *const *texts);

static inline void lane_put_note(struct lane *lane, const char *text)
{
    lane_put(lane, RECORD_NOTE, NULL, 0, (const char *[]){ text, NULL });
}

/* What follows is of this thread, with no columns so far. */
void lane_put_thread(struct lane *lane, struct thread_record thread, const char *name);

struct column {
    struct column_record record;
    const char *name, *unit;
};

/* False if there is no room for more columns. */
bool lane_put_column(struct lane *lane, struct column column);

static inline struct column column_of_event(const struct tally_event *event)
{
    bool is_metric = tally_event_kind(event) == TALLY_KIND_METRIC;
    bool is_signed = tally_event_kind(event) & (TALLY_KIND_DERIVED | TALLY_KIND_SDE);
    uint64_t flags = (is_metric ? COLUMN_METRIC | COLUMN_GAUGE : 0) |
                     (is_signed ? COLUMN_SIGNED : 0) |
                     (tally_event_is_gauge(event) ? COLUMN_GAUGE : 0) |
                     (tally_event_is_machine_wide(event) ? COLUMN_MACHINE_WIDE : 0);

    return (struct column){ { flags, tally_event_scale(event) },
                            tally_event_name(event),
                            tally_event_unit(event) };
}

/* The kernel takes the right to write away from a page that it has saved. This gets it back without
 * a page fault, which would be counted. */
void lane_avoid_faults(const struct lane *lane);
