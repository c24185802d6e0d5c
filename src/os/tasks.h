/* Threads and processes in procfs. Failures are negative errno values. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

static inline pid_t own_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* A negative result ends the walk, and is returned. */
typedef int task_visitor(pid_t id, void *context);

/* The walks allocate nothing. Children are those of every thread of the process. */
int tasks_visit_threads(pid_t process, task_visitor *visit, void *context);
int tasks_visit_children(pid_t process, task_visitor *visit, void *context);

struct task_stat {
    uint64_t minor_faults;
    uint64_t major_faults;
    uint64_t user_ns;
    uint64_t system_ns;
};

struct task_status {
    struct task_stat own;
    struct task_stat reaped; /* of the children that it has waited for */
    uint64_t start_ticks;    /* tells it from a later task with the same id */
};

/* Of one thread, or of the whole process if `thread` is 0. */
int tasks_read_status(struct task_status *status, pid_t process, pid_t thread);
