/* The inline part of reading a set in user space, which regions share. */
#pragma once

#include "base/guest/guest.h"
#include "count/set.h"

/* The states of the gate */
enum {
    USER_RUNNING = 0,
    USER_STOPPED = GATE_STOPPED,
    SYSTEM_RUNNING = GATE_SYSTEM_CALL,
    SYSTEM_STOPPED = GATE_SYSTEM_CALL | GATE_STOPPED
};

static ALWAYS_INLINE bool admits(const struct tally_set *set, uintptr_t state)
{
    return likely(set) &&
           likely(atomic_load_explicit(&set->gate, memory_order_relaxed) == thread_token() + state);
}

static ALWAYS_INLINE bool lost_no_time(const struct tally_set *set, uint64_t lost_ns)
{
    return likely(lost_ns == set->first_part.begin.clock.lost_ns);
}

enum use {
    STORE_RAW,
    STORE_ELAPSED,
    ADD_AND_RESET
};

/* Reads every counter into `out`. If one is off the PMU it gives up half way, and that is safe
 * even for ADD_AND_RESET: each counter's sum and beginning move together. */
static ALWAYS_INLINE bool read_pages_from(const struct tally_set *set, enum use use,
                                          uint64_t *begin, uint64_t *out)
{
    counter_page *const *next = set->access.pages;
    counter_page *page = *next++;

    do {
        /* Loaded first, so that a reset in a signal handler cannot make the difference negative. */
        uint64_t first = use == STORE_RAW ? 0 : *(volatile uint64_t *)begin;
        uint64_t count;

        if (!user_read_count(page, &count))
            return false;
        if (use == ADD_AND_RESET) {
            *begin = count;
            *out += count - first;
        } else {
            *out = count - first;
        }
        begin++;
        out++;
    } while ((page = *next++));
    return true;
}

/* False unless the set is running, is this thread's, and has been on the PMU for all its window. */
static ALWAYS_INLINE bool read_in_user_space(const struct tally_set *set, enum use use,
                                             uint64_t *begin, uint64_t *out)
{
    return admits(set, USER_RUNNING) && likely(read_pages_from(set, use, begin, out)) &&
           lost_no_time(set, user_read_lost_ns(set->access.pages[0]));
}
