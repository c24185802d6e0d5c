/* Clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include "base/util.h"

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S) };
}

/* For clocks that cannot fail: the system's and the caller's own. */
static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return timespec_ns(now);
}

/* A monotonic time stamp at the least cost. On Arm that is the timer itself, with no call.
 * x86's counter is not steady on every machine. */
static inline uint64_t clock_stamp(void)
{
#if defined(__aarch64__)
    uint64_t ticks;

    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
#else
    return clock_ns(CLOCK_MONOTONIC);
#endif
}

/* For the difference between two stamps. */
static inline uint64_t clock_stamps_to_ns(uint64_t stamps)
{
#if defined(__aarch64__)
    uint64_t per_second;

    __asm__("mrs %0, cntfrq_el0" : "=r"(per_second));
    return stamps / per_second * NS_PER_S + stamps % per_second * NS_PER_S / per_second;
#else
    return stamps;
#endif
}

/* One moment on both clocks. All zero will do at first. */
struct stamp_anchor {
    uint64_t stamp, monotonic_ns;
    uint64_t lifetime;     /* in stamps */
    uint64_t ns_per_stamp; /* in units of 2^-32 */
};

#if defined(__aarch64__)
/* NTP steers CLOCK_MONOTONIC by up to 0.05%, but not the timer, so an anchor lasts 10 ms. */
static NOINLINE __attribute__((unused)) void clock_drop_anchor(struct stamp_anchor *anchor,
                                                               uint64_t stamp)
{
    uint64_t ns_per_stamp = clock_stamps_to_ns(1ULL << 32);
    uint64_t gap = UINT64_MAX;

    for (int try = 0; try < 5 && (gap == UINT64_MAX || clock_stamps_to_ns(gap) > 2000); try++) {
        uint64_t before = clock_stamp();

        anchor->monotonic_ns = clock_ns(CLOCK_MONOTONIC) - clock_stamps_to_ns(before - stamp);
        gap = clock_stamp() - before;
    }
    anchor->stamp = stamp;
    anchor->ns_per_stamp = ns_per_stamp;
    anchor->lifetime = (10 * NS_PER_MS << 32) / ns_per_stamp;
}
#endif

/* For a stamp that was just taken. */
static inline uint64_t clock_stamp_to_monotonic(struct stamp_anchor *anchor, uint64_t stamp)
{
#if defined(__aarch64__)
    if (unlikely(stamp - anchor->stamp >= anchor->lifetime))
        clock_drop_anchor(anchor, stamp);
    return anchor->monotonic_ns + ((stamp - anchor->stamp) * anchor->ns_per_stamp >> 32);
#else
    (void)anchor;
    return stamp;
#endif
}
