/* A thread's regions, and the set that counts them. */
#pragma once

#include <stdatomic.h>

#include "base/guest.h"
#include "count/region_log.h"
#include "count/region_recorder.h"
#include "count/set.h"

enum record_kind {
    RECORD_OPEN,
    RECORD_ENDED,
    RECORD_READ
};

/* The counts are followed by the name, and padding to a multiple of 8 bytes. While a region is
 * open, `time` and `counts` hold its beginning. */
struct record {
    uint64_t size;
    uint64_t kind;
    int64_t parent;
    uint64_t last_read; /* the place of the region's last read, or of the read before; or 0 */
    uint64_t time;      /* in clock_stamp()'s unit */
    int64_t counts[];
};

/* An open region. */
struct frame {
    struct record *record; /* in the log's block, or a copy once that has been written out */
    uint64_t place;
    int64_t number;
    struct snapshot *mark; /* for sets that are not plain; kept for the next region this deep */
};

struct region_thread {
    _Atomic uintptr_t user; /* the thread_token() of whoever is using this, or 0 */
    struct tally_set *set;  /* NULL with no events, and while paused */
    bool is_counting;
    bool is_plain;
    bool has_added_events; /* it holds descriptors for those of a recording */
    const struct tally_event *const *events;
    size_t event_count;
    const bool *absolute; /* or NULL */
    struct region_log log;
    struct frame *frames;
    size_t depth;
    size_t depth_allocated;
    size_t copied_depth; /* frames below this have copies of their records */
    int64_t regions_begun;
    struct total *totals;
    int64_t *counts;
    uint64_t estimates;               /* which of those are, by column_bit() */
    struct region_recorder *recorder; /* or NULL */
    struct region_thread *_Atomic next;
};

/* In the order of their first regions. The list only grows, until a fork. */
struct region_thread *region_threads(void);

extern _Thread_local struct region_thread *own_regions;

/* Sets own_regions. */
int region_thread_add_own(void);

int region_thread_start_counting(struct region_thread *thread);
void region_thread_stop_counting(struct region_thread *thread);

static ALWAYS_INLINE bool region_thread_try_claim(struct region_thread *thread)
{
    uintptr_t nobody = 0;

    return likely(atomic_compare_exchange_weak_explicit(
        &thread->user, &nobody, thread_token(), memory_order_acquire, memory_order_relaxed));
}

/* Waits for another thread, but gives false in a signal handler that has interrupted the user. */
bool region_thread_claim(struct region_thread *thread);

static inline void region_thread_release(struct region_thread *thread)
{
    atomic_store_explicit(&thread->user, 0, memory_order_release);
}

static inline char *record_name(const struct record *record, size_t event_count)
{
    return (char *)(record->counts + event_count);
}
