#include "run/stacks/polling/polling.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "run/stacks/polling/interruption.h"
#include "run/stacks/waits.h"

void polling_begin(struct sampled_thread *thread, bool is_new)
{
    struct poll_state *state = &thread->polls;

    thread->is_polled = true;
    state->polled_ns = clock_ns(CLOCK_MONOTONIC);
    if (!threads_read_times(thread, &state->times) || !is_new)
        return;
    thread->running_ns += (int64_t)state->times.running_ns;
    thread->runnable_ns += (int64_t)state->times.runnable_ns;
}

/* The scheduler's figures lag while the thread is not blocked, so only then is the rest its blocked
 * time. False if it is gone. */
static bool update_times(struct sampled_thread *thread)
{
    struct poll_state *state = &thread->polls;
    struct scheduler_times times;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    /* Figures that fall are of another thread, which has taken the id. */
    if (!threads_read_times(thread, &times) || times.turn_count < state->times.turn_count ||
        times.running_ns < state->times.running_ns)
        return false;

    int64_t running_ns = (int64_t)(times.running_ns - state->times.running_ns);
    int64_t runnable_ns = (int64_t)(times.runnable_ns - state->times.runnable_ns);
    thread->running_ns += running_ns;
    thread->runnable_ns += runnable_ns;
    thread->blocked_ns += (int64_t)(now_ns - state->polled_ns) - running_ns - runnable_ns;
    state->times = times;
    state->polled_ns = now_ns;
    return true;
}

static void extend_wait(struct sampled_thread *thread)
{
    if (thread->blocked_ns <= 0)
        return;
    thread->polls.wait_ns += (uint64_t)thread->blocked_ns;
    thread->blocked_ns = 0;
    thread->wait.seen_ns = thread->polls.polled_ns;
}

static void end_wait(struct polling *self, struct sampled_thread *thread)
{
    struct wait *wait = &thread->wait;

    if (!wait->seen_ns)
        return;
    threads_add_sample(thread, wait->seen_ns, wait->stack, wait->kind, thread->polls.wait_ns);
    thread->last_wait = *wait;
    thread->polls.wait_ns = wait->seen_ns = 0;

    /* A thread that hardly runs has its delays when it is woken. */
    if (thread->running_ns < (int64_t)self->threads->poll_interval_ns)
        threads_charge_runnable(self->threads, thread, thread->last_wait.seen_ns, wait->stack);
}

static void note_call(struct sampled_thread *thread, long number)
{
    thread->polls.must_not_stop |= interruption_could_harm(number);
}

static void charge_unsampled(struct polling *self, struct sampled_thread *thread)
{
    threads_add_sample(thread, thread->polls.polled_ns,
                       stack_table_placeholder(&self->threads->stacks, RECORDED_NOT_SAMPLED),
                       RECORDED_IN_USER, (uint64_t)thread->running_ns);
    thread->running_ns = 0;
}

static void interrupt(struct polling *self, struct sampled_thread *thread)
{
    if (thread->running_ns < (int64_t)self->threads->poll_interval_ns / 2)
        return;
    if (thread->polls.must_not_stop) {
        self->has_spared_thread = true;
        charge_unsampled(self, thread);
        return;
    }

    int result = interruption_begin(&thread->polls.interruption, thread->id);
    if (result < 0 && result != -ESRCH) {
        self->refusal = -result;
        charge_unsampled(self, thread);
    }
}

void polling_end(struct polling *self, struct sampled_thread *thread)
{
    uint64_t time_ns = thread->polls.polled_ns;

    /* So little is only the lag of the scheduler's figures. */
    if (thread->blocked_ns < (int64_t)self->threads->poll_interval_ns)
        thread->blocked_ns = 0;
    end_wait(self, thread);
    interruption_free(thread->polls.interruption);
    threads_remove(self->threads, thread, time_ns);
}

/* Returns whether it has run. */
static bool poll_thread(struct polling *self, struct sampled_thread *thread)
{
    struct scheduler_times before = thread->polls.times;

    if (!update_times(thread)) {
        polling_end(self, thread);
        return true;
    }

    bool has_run = thread->polls.times.turn_count != before.turn_count ||
                   thread->polls.times.running_ns != before.running_ns;
    if (!has_run && thread->wait.seen_ns) {
        extend_wait(thread);
        return false;
    }
    end_wait(self, thread);
    self->on_activity(self->context, thread);

    enum look_result look = waits_look_at(self->threads, thread);
    if (look == LOOK_FOUND_WAIT) {
        note_call(thread, thread->wait.call_number);
        extend_wait(thread);
    } else if (look == LOOK_FOUND_ENDED && !thread->polls.interruption) {
        polling_end(self, thread);
    } else if (!thread->polls.interruption) {
        interrupt(self, thread);
    }
    return has_run;
}

size_t polling_poll(struct polling *self)
{
    size_t count = 0;

    FOR_EACH_THREAD (thread, self->threads)
        if (thread->is_polled)
            count += poll_thread(self, thread);
    return count;
}

static void take_sample(struct polling *self, struct sampled_thread *thread)
{
    struct registers registers = { 0 };
    long call_number = -1;
    bool was_running = interruption_read(thread->polls.interruption, &registers, &call_number);

    note_call(thread, call_number);
    if (!was_running || !update_times(thread))
        return;

    uint64_t time_ns = thread->polls.polled_ns;
    uint64_t stack = waits_unwind(self->threads, thread, &registers);
    threads_add_sample(thread, time_ns, stack,
                       call_number >= 0 ? RECORDED_IN_KERNEL : RECORDED_IN_USER,
                       (uint64_t)thread->running_ns);
    thread->running_ns = 0;
    threads_charge_runnable(self->threads, thread, time_ns, stack);
}

bool polling_take_status(struct polling *self, pid_t id, int status)
{
    struct sampled_thread *thread = threads_find(self->threads, id);
    struct interruption *interruption = thread ? thread->polls.interruption : NULL;

    /* A thread that has executed a program stops under the id of its process. */
    if (!interruption && status >> 16 == PTRACE_EVENT_STOP)
        return ptrace(PTRACE_DETACH, id, NULL, NULL) == 0;
    if (!interruption)
        return false;
    if (WIFSTOPPED(status))
        take_sample(self, thread);
    if (!interruption_proceed(interruption, status)) {
        interruption_free(interruption);
        thread->polls.interruption = NULL;
    }
    return WIFSTOPPED(status);
}
