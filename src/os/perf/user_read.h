/* Reads a hardware counter with no system call, through the page that the kernel keeps for it
 * (struct perf_event_mmap_page). Only the counted thread may do this.
 *
 * The kernel changes the page from this thread's own CPU, in an interrupt or at a switch, and
 * bumps `lock` when it does. So compiler barriers are all the ordering that is needed. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"

typedef const volatile struct perf_event_mmap_page counter_page;

#if defined(__x86_64__)

enum {
    USER_READ_CONFIG1 = 0
};

/* Intel's top-down events, event 0 with a mask from 4 up, are not plain counters. */
static inline bool user_read_suits(const struct perf_event_attr *attr)
{
    bool is_raw = attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE;

    return !(is_raw && (attr->config & 0xff) == 0 && (attr->config >> 8 & 0xff) >= 4);
}

static inline bool user_read_width_suits(unsigned width)
{
    return width > 0 && width <= 64;
}

static ALWAYS_INLINE int64_t user_read_register(counter_page *page, uint32_t index)
{
    unsigned unused_bits = 64U - page->pmc_width;
    uint64_t low;
    uint64_t high;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
    return (int64_t)((high << 32 | low) << unused_bits) >> unused_bits;
}

static ALWAYS_INLINE uint64_t user_read_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

/* The bit that asks the driver for user access. */
enum {
    USER_READ_CONFIG1 = 1 << 1
};

/* A "long" event is two chained counters. */
static inline bool user_read_suits(const struct perf_event_attr *attr)
{
    return (attr->config1 & 1) == 0;
}

static inline bool user_read_width_suits(unsigned width)
{
    return width == 32;
}

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define USER_READ_ENTRY(name) "hint #36; mrs %0, " name "; b 2f; nop\n"
#define USER_READ_ENTRY_SHIFT "4"
#else
#define USER_READ_ENTRY(name) "mrs %0, " name "; b 2f\n"
#define USER_READ_ENTRY_SHIFT "3"
#endif

/* Each counter is a register of its own, so jump into a table of reads. Choosing the counter
 * through PMSELR_EL0 would not survive a read in a signal handler. */
static ALWAYS_INLINE int64_t user_read_register(counter_page *page, uint32_t index)
{
    uint64_t value;

    (void)page;
    /* clang-format off */
    __asm__ volatile(
        "adr %0, 1f - (1 << " USER_READ_ENTRY_SHIFT ")\n"
        "add %0, %0, %w1, uxtw #" USER_READ_ENTRY_SHIFT "\n"
        "br %0\n"
        "1:\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
        USER_READ_ENTRY("pmevcntr\\n\\()_el0")
        ".endr\n"
        USER_READ_ENTRY("pmccntr_el0")
        USER_READ_ENTRY("s3_3_c9_c4_0") /* index 33: Armv9.4's instruction counter */
        "2:\n"
        : "=&r"(value) : "r"(index) : "memory");
    /* clang-format on */
    return (int32_t)value;
}

static ALWAYS_INLINE uint64_t user_read_ticks(void)
{
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
}

#else /* Every read is a system call. */

enum {
    USER_READ_CONFIG1 = 0
};

static inline bool user_read_suits(const struct perf_event_attr *attr)
{
    (void)attr;
    return false;
}

static inline bool user_read_width_suits(unsigned width)
{
    (void)width;
    return false;
}

static inline int64_t user_read_register(counter_page *page, uint32_t index)
{
    (void)page, (void)index;
    __builtin_trap();
}

static inline uint64_t user_read_ticks(void)
{
    __builtin_trap();
}

#endif

/* Without the page's clock, the start of a window could not be timed. */
static inline bool user_read_page_suits(counter_page *page)
{
    return page->cap_user_rdpmc && page->cap_user_time && user_read_width_suits(page->pmc_width);
}

/* False if the event is not on a counter just now. */
static ALWAYS_INLINE bool user_read_count(counter_page *page, uint64_t *count)
{
    uint32_t sequence;

    do {
        sequence = page->lock;

        uint32_t index = page->index;
        if (unlikely(index == 0))
            return false;

        /* The kernel starts a counter below zero, so the register is signed. */
        *count = (uint64_t)page->offset + (uint64_t)user_read_register(page, index);
    } while (unlikely(page->lock != sequence));
    return true;
}

/* How long the event was enabled but off the PMU. While it is on, that does not change. A torn
 * read gives a value that matches no earlier one. */
static ALWAYS_INLINE uint64_t user_read_lost_ns(counter_page *page)
{
    return page->time_enabled - page->time_running;
}

/* The time enabled is origin_ns + user_read_ticks_to_ns(ticks). Few callers need the sum. */
struct page_clock {
    uint64_t origin_ns;
    uint64_t ticks;
    uint64_t lost_ns;
};

static ALWAYS_INLINE struct page_clock user_read_clock(counter_page *page)
{
    struct page_clock clock;
    uint32_t sequence;

    do {
        sequence = page->lock;

        uint64_t enabled_ns = page->time_enabled;
        clock.lost_ns = enabled_ns - page->time_running;
        clock.origin_ns = enabled_ns + page->time_offset;
        clock.ticks = user_read_ticks();
    } while (unlikely(page->lock != sequence));
    return clock;
}

struct tick_rate {
    uint32_t multiplier;
    uint32_t shift;
};

static inline struct tick_rate user_read_tick_rate(counter_page *page)
{
    return (struct tick_rate){ page->time_mult, page->time_shift };
}

/* Ignores cap_user_time_short, as the kernel allows: Arm's timer takes 40 years to wrap. */
static inline uint64_t user_read_ticks_to_ns(struct tick_rate rate, uint64_t ticks)
{
    uint64_t remainder = ticks & ((UINT64_C(1) << rate.shift) - 1);

    return (ticks >> rate.shift) * rate.multiplier + (remainder * rate.multiplier >> rate.shift);
}
