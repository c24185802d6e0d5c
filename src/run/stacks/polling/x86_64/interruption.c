#include "run/stacks/polling/interruption.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

#include "base/command/log.h"
#include "os/tasks.h"
#include "run/stacks/polling/x86_64/registers.h"
#include "run/stacks/polling/x86_64/rest.h"

enum {
    /* The results with which the kernel restarts a call */
    RESTART_FIRST = 512,
    RESTART_UNLESS_HANDLED = 514,
    RESTART_LAST = 516,

    SYSTEM_CALL_STOP = SIGTRAP | 0x80
};

enum interruption_stage {
    AWAITS_STOP,
    AWAITS_START_OF_REST,
    AWAITS_END_OF_REST,
    IS_OVER
};

struct interruption {
    pid_t thread;
    enum interruption_stage stage;
    struct user_regs_struct registers; /* at the first stop */
    struct system_call call;
    long result; /* of the call so far */
    struct rest rest;
};

static bool access_registers(int request, pid_t thread, struct user_regs_struct *registers)
{
    struct iovec place = { registers, sizeof *registers };

    return ptrace(request, thread, (long)NT_PRSTATUS, &place) == 0 &&
           place.iov_len == sizeof *registers;
}

int interruption_begin(struct interruption **interruption, pid_t thread)
{
    if (ptrace(PTRACE_SEIZE, thread, NULL, (long)PTRACE_O_TRACESYSGOOD) < 0)
        return -errno;
    ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
    *interruption = must_have(malloc(sizeof **interruption));
    **interruption = (struct interruption){ thread, AWAITS_STOP, .call.number = -1 };
    return 0;
}

static bool is_restarted(long result)
{
    return result <= -RESTART_FIRST && result >= -RESTART_LAST;
}

bool interruption_read(struct interruption *self, struct registers *registers, long *call_number)
{
    if (self->stage != AWAITS_STOP ||
        !access_registers(PTRACE_GETREGSET, self->thread, &self->registers))
        return false;
    self->call = tracee_last_call(&self->registers);
    self->result = (long)self->registers.rax;
    tracee_take_registers(registers, &self->registers);
    *call_number = self->call.number;

    /* With those results it was about to block, or had just been woken. */
    return *call_number < 0 || (self->result != -EINTR && !is_restarted(self->result));
}

static void detach(struct interruption *self, int signal)
{
    ptrace(PTRACE_DETACH, self->thread, NULL, (long)signal);
    self->stage = IS_OVER;
}

/* The program's own call returns, with all that has been done of it. */
static void finish_call(struct interruption *self, int signal)
{
    self->registers.rax = (uint64_t)self->result;
    access_registers(PTRACE_SETREGSET, self->thread, &self->registers);
    detach(self, signal);
}

/* The kernel restarts the call, or fails it with EINTR if a handler runs first. Detaching at the
 * entry of a restarted call would not do: newer kernels take that for a signal. */
static void restart_call(struct interruption *self)
{
    self->result = -RESTART_UNLESS_HANDLED;
    finish_call(self, 0);
}

static void run_to_next_stop(struct interruption *self, enum interruption_stage stage)
{
    self->stage = stage;
    ptrace(PTRACE_SYSCALL, self->thread, NULL, NULL);
}

static bool find_rest(struct interruption *self)
{
    uint64_t done = (uint64_t)self->result;

    return self->result > 0 && (transfer_find_rest(&self->rest, self->thread, &self->call, done) ||
                                batch_find_rest(&self->rest, self->thread, &self->call, done));
}

static void start_rest(struct interruption *self)
{
    struct user_regs_struct registers = self->registers;

    tracee_set_call(&registers, &self->rest.call);
    access_registers(PTRACE_SETREGSET, self->thread, &registers);
    run_to_next_stop(self, AWAITS_START_OF_REST);
}

/* close() has let go of the descriptor, even if it then fails. */
static void on_first_stop(struct interruption *self)
{
    if (self->call.number >= 0 && self->result == -EINTR && self->call.number != SYS_close)
        restart_call(self);
    else if (find_rest(self))
        start_rest(self);
    else
        detach(self, 0);
}

static long result_of_rest(const struct interruption *self)
{
    struct user_regs_struct registers;

    return access_registers(PTRACE_GETREGSET, self->thread, &registers) ? (long)registers.rax : 0;
}

/* A count in memory is the low half of its word, and stays below 2^31. */
static void count_rest(struct interruption *self, long result)
{
    uint64_t address = self->rest.count_address;

    if (address)
        ptrace(PTRACE_POKEDATA, self->thread, address,
               ptrace(PTRACE_PEEKDATA, self->thread, address, NULL) + result);
    else
        self->result += result;
}

/* If a signal has cut the rest short, the next stop says which. */
static void on_end_of_rest(struct interruption *self, bool may_go_on)
{
    long result = result_of_rest(self);

    if (result > 0)
        count_rest(self, result);
    if (may_go_on && (result > 0 || result == -EINTR || is_restarted(result)) && find_rest(self))
        start_rest(self);
    else
        finish_call(self, 0);
}

/* Such a signal reaches only a thread that is traced, and so must not end its call. */
static bool is_ignored(pid_t thread, int signal)
{
    bool is_by_default =
        signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;

    return tasks_set_has_signal(thread, "SigIgn", signal, false) ||
           (is_by_default && !tasks_set_has_signal(thread, "SigCgt", signal, false));
}

static void proceed(struct interruption *self, int status, bool may_go_on)
{
    int signal = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);

    if (self->stage == AWAITS_STOP && !signal)
        on_first_stop(self);
    else if (self->stage == AWAITS_STOP)
        detach(self, signal);
    else if (signal == SYSTEM_CALL_STOP && self->stage == AWAITS_START_OF_REST)
        run_to_next_stop(self, AWAITS_END_OF_REST);
    else if (signal == SYSTEM_CALL_STOP)
        on_end_of_rest(self, may_go_on);
    else if (signal && is_ignored(self->thread, signal))
        run_to_next_stop(self, self->stage);
    else
        finish_call(self, signal);
}

bool interruption_proceed(struct interruption *self, int status)
{
    if (WIFSTOPPED(status))
        proceed(self, status, true);
    else
        self->stage = IS_OVER;
    return self->stage != IS_OVER;
}

/* A thread that is blocked in the rest of a transfer has to be stopped again. One in a long
 * uninterruptible call is left to the kernel, which lets go of it when tally ends. */
static void let_go(struct interruption *self)
{
    enum {
        PATIENCE_MS = 2000,
        GRACE_MS = 100
    };
    struct registers registers = { 0 };
    long call_number;

    for (int waited_ms = 0; self->stage != IS_OVER && waited_ms < PATIENCE_MS;) {
        siginfo_t info = { 0 };
        int status;

        /* The end of a thread is left for whoever waits for it. */
        if (waitid(P_PID, (id_t)self->thread, &info,
                   WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) < 0 ||
            (info.si_pid && info.si_code != CLD_TRAPPED))
            return;
        if (info.si_pid && waitpid(self->thread, &status, __WALL) > 0) {
            interruption_read(self, &registers, &call_number);
            proceed(self, status, waited_ms < GRACE_MS);
            continue;
        }
        if (++waited_ms == GRACE_MS)
            ptrace(PTRACE_INTERRUPT, self->thread, NULL, NULL);
        nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
    }
}

void interruption_free(struct interruption *self)
{
    if (self)
        let_go(self);
    free(self);
}
