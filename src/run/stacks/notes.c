#include "run/stacks/notes.h"

#include <errno.h>

#include "os/perf/access.h"

void notes_add_polling(struct sampled_threads *threads, int error)
{
    struct access access = access_read();
    struct advice advice = access_explain(&access, ACCESS_USER, error);

    stack_table_note(
        &threads->stacks,
        "stacks were polled, about %.0f times a second. Threads that lived under %.0f ms may be "
        "missing, and on a busy machine system calls get more than their share. The reason: %s%s%s",
        (double)NS_PER_S / (double)threads->period_ns, (double)threads->period_ns / NS_PER_MS,
        advice.reason, *advice.fix ? ". To sample with perf: " : "", advice.fix);
}

void notes_add_absence(struct sampled_threads *threads, uint64_t time_ns)
{
    stack_table_note(&threads->stacks,
                     "tally was held up for %.1f s, as when a job is suspended or a file system "
                     "stalls. The run's times include that, and the waits in it have no cause",
                     (double)time_ns / NS_PER_S);
}

static const char *explain_no_ring(int error)
{
    if (error == ENOSPC)
        return "no more memory may be locked (ulimit -l)";
    return error == EMFILE ? "no more files may be opened (ulimit -n)" : strerror(error);
}

void notes_add_limits(const struct follower *follower, const struct polling *polling)
{
    struct stack_table *stacks = &follower->threads->stacks;
    int ptrace_refusal = polling->refusal;
    int look_refusal = follower->threads->refusal;

    if (follower->perf && follower->perf->rings.least_size < RING_SIZE_GOOD)
        stack_table_note(stacks,
                         "so little memory may be locked that samples have only %zu KiB of each "
                         "stack; raise ulimit -l or kernel.perf_event_mlock_kb",
                         ring_stack_size(follower->perf->rings.least_size) >> 10);
    if (follower->perf && follower->polled_count > 0)
        stack_table_note(stacks, "some threads were polled, which gives fewer samples: %s",
                         explain_no_ring(follower->ring_failure));
    if (follower->missed_count > 0)
        stack_table_note(stacks, "%zu threads or processes ended before they could be sampled",
                         follower->missed_count);
    if (ptrace_refusal == ENOSYS)
        stack_table_note(stacks,
                         "polled threads have stacks only where they wait: on this kind of CPU, "
                         "stopping one that runs could disturb its system calls");
    else if (ptrace_refusal)
        stack_table_note(stacks,
                         "some running threads have no stacks, since ptrace was refused (%s): a "
                         "debugger has them, or a container or kernel.yama.ptrace_scope forbids it",
                         strerror(ptrace_refusal));
    if (polling->has_spared_thread)
        stack_table_note(stacks, "polled threads that call recvmmsg have stacks only where they "
                                 "wait, since stopping them could lose a socket's error");
    if (look_refusal)
        stack_table_note(
            stacks,
            "some waits have no stack and no cause, since /proc/PID/syscall cannot be "
            "read: %s",
            look_refusal == EPERM || look_refusal == EACCES
                ? "that takes the right to trace the process (kernel.yama.ptrace_scope)"
                : strerror(look_refusal));
}
