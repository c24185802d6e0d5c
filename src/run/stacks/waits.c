#include "run/stacks/waits.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "os/files.h"
#include "os/newer_calls.h"
#include "os/system_call.h"

/* ---- Causes ---- */

static const long SLEEPS[] = {
    SYS_nanosleep, SYS_clock_nanosleep, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
#ifdef SYS_pause
    SYS_pause,
#endif
};

static const long LOCKS[] = { SYS_futex, SYS_flock, SYS_fcntl, SYS_semop, SYS_semtimedop };

/* With no descriptors, these are sleeps. */
static const long POLLS[] = {
    SYS_ppoll,
#ifdef SYS_poll
    SYS_poll,
#endif
};

static const long SELECTS[] = {
    SYS_pselect6,
#ifdef SYS_select
    SYS_select,
#endif
};

static const long INPUT_AND_OUTPUT[] = {
    SYS_read,
    SYS_write,
    SYS_pread64,
    SYS_pwrite64,
    SYS_readv,
    SYS_writev,
    SYS_preadv,
    SYS_pwritev,
    SYS_preadv2,
    SYS_pwritev2,
    SYS_openat,
    SYS_close,
    SYS_fsync,
    SYS_fdatasync,
    SYS_sync,
    SYS_syncfs,
    SYS_sync_file_range,
    SYS_msync,
    SYS_fallocate,
    SYS_ftruncate,
    SYS_getdents64,
    SYS_newfstatat,
    SYS_fstat,
    SYS_statx,
    SYS_unlinkat,
    SYS_mkdirat,
    SYS_renameat2,
    SYS_sendfile,
    SYS_splice,
    SYS_copy_file_range,
    SYS_ioctl,
    SYS_accept,
    SYS_accept4,
    SYS_connect,
    SYS_sendto,
    SYS_recvfrom,
    SYS_sendmsg,
    SYS_recvmsg,
    SYS_sendmmsg,
    SYS_recvmmsg,
    SYS_msgsnd,
    SYS_msgrcv,
    SYS_mq_timedsend,
    SYS_mq_timedreceive,
    SYS_epoll_pwait,
    SYS_io_getevents,
    SYS_io_submit,
    SYS_io_uring_enter,
    SYS_epoll_pwait2,
#ifdef SYS_open
    SYS_open,
    SYS_stat,
    SYS_lstat,
    SYS_unlink,
    SYS_rename,
    SYS_mkdir,
    SYS_epoll_wait,
#endif
};

/* A parent is blocked in vfork() until its child executes a program. */
static const long CHILDREN[] = {
    SYS_wait4, SYS_waitid, SYS_clone, SYS_clone3,
#ifdef SYS_vfork
    SYS_vfork,
#endif
};

static enum recorded_sample_kind cause_of(const struct system_call *call, const struct wait *last)
{
    static const struct {
        const long *calls;
        size_t count;
        enum recorded_sample_kind kind;
        int count_argument; /* the one that has the number of descriptors, or -1 */
    } causes[] = {
        { SLEEPS, LENGTH(SLEEPS), RECORDED_BLOCKED_ON_SLEEP, -1 },
        { LOCKS, LENGTH(LOCKS), RECORDED_BLOCKED_ON_LOCK, -1 },
        { POLLS, LENGTH(POLLS), RECORDED_BLOCKED_ON_IO, 1 },
        { SELECTS, LENGTH(SELECTS), RECORDED_BLOCKED_ON_IO, 0 },
        { INPUT_AND_OUTPUT, LENGTH(INPUT_AND_OUTPUT), RECORDED_BLOCKED_ON_IO, -1 },
        { CHILDREN, LENGTH(CHILDREN), RECORDED_BLOCKED_ON_CHILD, -1 },
    };

    /* A call that goes on after a stop no longer shows what it was. */
    if (call->number == SYS_restart_syscall && last->seen_ns)
        return last->kind;
    for (size_t i = 0; i < LENGTH(causes); i++) {
        int counting = causes[i].count_argument;
        bool is_empty = counting >= 0 && (int)call->arguments[counting] == 0;

        for (size_t k = 0; k < causes[i].count; k++)
            if (causes[i].calls[k] == call->number)
                return is_empty ? RECORDED_BLOCKED_ON_SLEEP : causes[i].kind;
    }
    return RECORDED_BLOCKED_ON_OTHER;
}

/* Outside a system call, a thread waits for a page, unless a signal has stopped it. */
static enum recorded_sample_kind cause_outside_calls(const struct sampled_thread *thread)
{
    char state[32] = "";

    sys_read_field(state, sizeof state, "State", "/proc/%d/status", thread->id);
    return *state == 'T' || *state == 't' ? RECORDED_BLOCKED_ON_OTHER
                                          : RECORDED_BLOCKED_ON_PAGE_FAULT;
}

/* ---- Stacks ---- */

/* Polling has no news of mappings, so it checks each that the stack has. */
static bool has_right_modules(const struct sampled_threads *all,
                              const struct sampled_thread *thread)
{
    const struct call_stack *stack = &all->last_stack;

    for (size_t i = 0; i < stack->depth; i++) {
        const struct module *module = stack->locations[i]->module;
        bool is_checked = false;

        for (size_t k = i; k > 0 && !is_checked; k--)
            is_checked = stack->locations[k - 1]->module == module;
        if (!is_checked && !address_space_still_has(&thread->process->space, module, thread->id))
            return false;
    }
    return !stack->lacks_module;
}

uint64_t waits_unwind(struct sampled_threads *all, struct sampled_thread *thread,
                      const struct registers *registers)
{
    uint8_t piece[STACK_PIECE_SIZE];
    const struct thread_state start = { thread->id, *registers, { .thread = thread->id, piece } };
    struct thread_state state = start;
    uint64_t stack = threads_unwind(all, thread, &state);

    if (!thread->is_polled || has_right_modules(all, thread))
        return stack;
    threads_read_mappings(all, thread);
    threads_identify(all, thread);
    state = start;
    return threads_unwind(all, thread, &state);
}

enum look_result waits_look_at(struct sampled_threads *all, struct sampled_thread *thread)
{
    struct registers registers = { 0 };
    struct blocked_thread before;
    struct blocked_thread after;
    int result = system_call_read(&before, thread->id);

    if (result == -EBUSY)
        return LOOK_FOUND_RUNNING;
    if (result == -ESRCH)
        return LOOK_FOUND_ENDED;
    if (result < 0) {
        all->refusal = -result;
        return LOOK_FAILED;
    }

    struct wait wait = { clock_ns(CLOCK_MONOTONIC), .call_number = before.call.number };
    registers_set(&registers, REGISTER_SP, before.stack_pointer);
    registers_set(&registers, REGISTER_PC, before.program_counter);
    wait.stack = waits_unwind(all, thread, &registers);
    wait.kind = before.call.number < 0 ? cause_outside_calls(thread)
                                       : cause_of(&before.call, &thread->last_wait);

    /* If it has gone on meanwhile, what was read may be a mix of two stacks. */
    if (system_call_read(&after, thread->id) < 0 || memcmp(&before, &after, sizeof after) != 0)
        return LOOK_FOUND_RUNNING;
    thread->wait = wait;
    return LOOK_FOUND_WAIT;
}
