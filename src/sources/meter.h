/* A meter is a few open counters that are read together. Its counts are never reset: windows,
 * scaling and formulas are the business of src/count. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "os/perf/perf.h"
#include "os/perf/user_read.h"

enum {
    METER_COUNTERS_MAX = 32
};

struct snapshot {
    struct page_clock clock; /* `ticks` is 0 in all that a meter stores */
    bool is_incomplete;      /* some of what happened is known to be missing */
    bool is_stale;           /* the target is gone, and this is the last that was seen of it */
    bool is_absent;          /* nothing to count yet; as a beginning, it is zero */
    bool is_gauge;           /* the counts are levels, and not subtracted */
    bool has_failed;

    /* src/count sets these in a window's beginning. */
    bool continues_sum; /* the last window was accumulated */
    bool is_carried;    /* it is that of an earlier window, which was shorter than a step */

    /* The counts of two snapshots can be subtracted only if the later one's epoch is `epoch_step`
     * more than the earlier one's. */
    uint8_t epoch_step;
    uint32_t epoch;
    const char *loss; /* why it has failed, or what a wrong epoch means; may be NULL */

    uint64_t counts[METER_COUNTERS_MAX];
};

/* Rounds to the nearest count. False, and no store, if that is out of range or NaN. */
static inline bool meter_round_count(uint64_t *count, double value)
{
    bool fits = value > -0x1p63 && value < 0x1p63;

    if (fits)
        *count = (uint64_t)(int64_t)(value + (value < 0 ? -0.5 : 0.5));
    return fits;
}

/* What read() gives for a group of perf events. */
struct group_reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t counts[2 * METER_COUNTERS_MAX]; /* the kernel puts an id after each */
};

/* False unless it has `count` counts. They are then the first of `counts`, with no ids between. */
static ALWAYS_INLINE bool group_reading_take(struct group_reading *reading, struct perf_fd leader,
                                             size_t count)
{
    size_t size = offsetof(struct group_reading, counts) + 2 * count * sizeof(uint64_t);

    /* NOLINTBEGIN(clang-analyzer-core.*): the kernel has written it */
    if (unlikely(perf_read_leader(leader, reading, size) != (long)size || reading->count != count))
        return false;
    for (size_t i = 1; i < count; i++)
        reading->counts[i] = reading->counts[2 * i];
    /* NOLINTEND(clang-analyzer-core.*) */
    return true;
}

/* Counters stay enabled after a stop, so that the next start costs nothing. A running set holds
 * them. While no set does, whoever needs the hardware may park them, that is, disable them. */
struct claim {
    atomic_int holds;
    atomic_bool must_yield; /* others are waiting: stop through the meter, which parks */
};

enum {
    CLAIM_PARKED = -1
};

static ALWAYS_INLINE bool claim_try_hold(struct claim *claim)
{
    int holds = atomic_load_explicit(&claim->holds, memory_order_relaxed);

    do {
        if (unlikely(holds == CLAIM_PARKED))
            return false;
    } while (unlikely(!atomic_compare_exchange_weak(&claim->holds, &holds, holds + 1)));
    return true;
}

/* For a hold just taken on counters that were left running: meanwhile the program may have reused
 * their descriptor, or disabled them with prctl(). Enabling counters that another set holds would
 * hide from that set that they were off. */
static inline bool claim_confirm(const struct claim *claim, struct perf_fd leader)
{
    return claim->holds > 1 ? perf_is_ours(leader) : perf_enable(leader) == 0;
}

static ALWAYS_INLINE void claim_drop(struct claim *claim)
{
    atomic_fetch_sub(&claim->holds, 1);
}

/* Lets the counted thread read a meter with no call to it. */
struct direct_access {
    counter_page *pages[METER_COUNTERS_MAX + 1]; /* up to a NULL; none if only read() will do */
    struct tick_rate rate;
    struct claim *claim;
    struct perf_fd leader; /* gives a struct group_reading */
};

/* A set's gate is the word that lets one thread take the fast path: its thread_token() plus these
 * bits. When the thread ends, the meter clears all but GATE_STOPPED. */
enum {
    GATE_STOPPED = 1,
    GATE_SYSTEM_CALL = 2,
    GATE_CLOSED = 4 /* the set is closed, and its meter is kept for the next one */
};

struct meter {
    const struct meter_ops *ops;
    struct meter *next;
    size_t count;
    uint16_t terms[METER_COUNTERS_MAX]; /* which term of the plan each counter adds to */
};

struct meter_ops {
    /* Optional. A meter is read only between these two. */
    int (*start)(struct meter *meter);
    void (*stop)(struct meter *meter);

    /* Allocates nothing. */
    int (*read)(struct meter *meter, struct snapshot *snapshot);

    /* Optional. */
    bool (*is_intact)(struct meter *meter);

    /* Optional, for overflow. arm() comes before start(): it aims the signal at a thread. It
     * returns false if the meter cannot interrupt. pause() is for signal handlers. */
    bool (*arm)(struct meter *meter, pid_t thread, int signal);
    void (*pause)(struct meter *meter, bool is_paused);

    /* Optional, on a started meter. False if the calling thread cannot have it. */
    bool (*grant_access)(struct meter *meter, struct direct_access *access,
                         _Atomic uintptr_t *gate);

    /* Optional: as tally_set_environment(). */
    const char *(*environment)(const struct meter *meter, size_t index);

    /* In a forked child the counters are the parent's: let go of them and change nothing. */
    void (*close)(struct meter *meter, bool in_forked_child);
};

static inline void meters_close(struct meter *first, bool in_forked_child)
{
    while (first) {
        struct meter *next = first->next;

        first->ops->close(first, in_forked_child);
        first = next;
    }
}
