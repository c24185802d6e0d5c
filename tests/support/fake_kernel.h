/* Stands in for perf_event_open in the program that links it. Each event is a file in memory that
 * holds its mmap page and what read() gives. On x86-64, rdpmc is emulated too. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct fake_reading {
    uint64_t count, enabled_ns, running_ns;
};

struct fake_event {
    int fd;
    int leader; /* an index into fake_events */
    int pid;
    int cpu;
    bool is_enabled;
    struct perf_event_attr attr;
    struct perf_event_mmap_page *page;
    uint64_t count;   /* what read() gives */
    uint64_t counter; /* what rdpmc gives */

    /* If it has a time: the first read() gives zeros, and the later ones this. */
    struct fake_reading later;
};

extern struct fake_event fake_events[];
extern int fake_event_count;

/* Runs inside each rdpmc, as an interrupt might. */
extern void (*fake_on_rdpmc)(struct fake_event *event);
extern int fake_rdpmc_count;

/* May refuse an event that is being opened, with an errno value. */
extern int (*fake_on_open)(struct fake_event *event);
extern void (*fake_on_close)(const struct fake_event *event);

bool fake_was_read(const struct fake_event *event);

void fake_kernel_intercept(void);

/* Also makes up a machine with two CPUs and an x86 PMU. */
void fake_kernel_install(void);

/* As the kernel does when it puts an event on a counter: the register starts at `counter`. */
void fake_schedule(struct fake_event *event, uint64_t count, uint64_t counter);

/* Sets the times of all events, and makes the next read() give them and the counts. */
void fake_publish(uint64_t enabled_ns, uint64_t running_ns);
