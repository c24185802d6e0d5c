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
