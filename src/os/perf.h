/* perf_event_open(2) and its descriptors. Failures are negative errno values. */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/util.h"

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

/* Keeps an inherited event from child processes. False before Linux 5.13, which cannot. */
bool perf_inherit_threads_only(struct perf_event_attr *attr);

/* read(2) with no call, no errno and no cancellation point. After a system call each return to an
 * outer function is mispredicted, so staying inline keeps us as fast as a bare read(). */
static ALWAYS_INLINE long perf_read(int fd, void *buffer, size_t size)
{
#if defined(__x86_64__) && !defined(__clang_analyzer__)
    long result = SYS_read;

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)fd), "S"(buffer), "d"(size)
                     : "rcx", "r11", "memory");
    return result;
#elif defined(__aarch64__) && !defined(__clang_analyzer__)
    register long result __asm__("x0") = fd;
    register void *address __asm__("x1") = buffer;
    register size_t length __asm__("x2") = size;
    register long number __asm__("x8") = SYS_read;

    __asm__ volatile("svc #0" : "+r"(result) : "r"(address), "r"(length), "r"(number) : "memory");
    return result;
#else
    int kept_errno = errno;
    long result = syscall(SYS_read, fd, buffer, size);

    if (result < 0)
        result = -errno;
    errno = kept_errno;
    return result;
#endif
}
