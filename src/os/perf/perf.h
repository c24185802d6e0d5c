/* perf_event_open(2) and its descriptors. Failures are negative errno values. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/util.h"
#include "os/overhead.h"
#include "os/raw_syscall.h"

/* Why a window has no value after -EBADF. */
#define PERF_CLOSED "the program closed its descriptor; the next start or reset opens a new one"

/* A program may close every descriptor and then reuse the numbers. The kernel's id of the event
 * shows whether a descriptor is still ours. */
struct perf_fd {
    int fd;
    pid_t opener;
    uint64_t id;
};

/* What to count: the arguments of the system call. */
struct perf_place {
    pid_t pid; /* or a cgroup's descriptor */
    int cpu;
    bool is_cgroup;
};

int perf_open(struct perf_fd *opened, struct perf_event_attr *attr, struct perf_place place,
              int leader_fd);
bool perf_is_ours(struct perf_fd event);
int perf_enable(struct perf_fd event);
int perf_disable(struct perf_fd event);

/* Has a sampling event signal a thread at the end of each period. */
int perf_arm(struct perf_fd event, pid_t thread, int signal);

void perf_close(struct perf_fd *event);

/* Whether the calling thread may count itself at all, or in the kernel too. */
int perf_probe(bool with_kernel);

/* Lets threads inherit the event, and not child processes. False before Linux 5.13, which cannot.
 */
bool perf_inherit_threads_only(struct perf_event_attr *attr);

/* The first fields of what read() gives, for one event or for a group. */
struct perf_reading_head {
    uint64_t value; /* or the number of values */
    uint64_t enabled_ns, running_ns;
};

/* Call it when a read looks wrong. If the program reused the descriptor between the check and the
 * read, this seeks its file back and returns -EBADF. Otherwise it returns `length`. */
long perf_check_read(struct perf_fd event, long length);

static ALWAYS_INLINE bool perf_looks_right(const void *reading, size_t size)
{
    const struct perf_reading_head *head = reading;

    return size >= sizeof *head && head->enabled_ns > 0 && head->enabled_ns < UINT64_C(1) << 56 &&
           head->running_ns <= head->enabled_ns;
}

/* Returns the length, or -EBADF if the descriptor is no longer ours. The read is kept out of the
 * program's I/O counts. */
long perf_read(struct perf_fd event, void *reading, size_t size);

/* The cheapest thing that a system call can tell of an open file is which signal it would send. So
 * a group's leader is marked with one that the C library keeps for itself, and that is never sent.
 */
enum {
    PERF_LEADER_MARK = 32
};

/* For a leader with PERF_FORMAT_GROUP and PERF_FORMAT_ID. */
void perf_mark_leader(struct perf_fd leader);

/* As perf_read(), with a cheaper check. The mark shows that reading does no harm, and the id in the
 * reading that it is this group's. */
static ALWAYS_INLINE long perf_read_leader(struct perf_fd leader, void *reading, size_t size)
{
    const struct {
        struct perf_reading_head head;
        uint64_t count, id;
    } *first = reading;

    if (unlikely(atomic_load_explicit(&overhead_io_users, memory_order_relaxed) != 0 ||
                 raw_syscall(SYS_fcntl, leader.fd, F_GETSIG, 0) != PERF_LEADER_MARK))
        return perf_read(leader, reading, size);

    long length = raw_syscall(SYS_read, leader.fd, (long)reading, (long)size);
    if (likely(length == (long)size && first->id == leader.id && perf_looks_right(reading, size)))
        return length;
    return perf_check_read(leader, length);
}
