#include "run/stacks/perf/switches.h"

#include <sys/param.h>

#include "run/stacks/waits.h"

void switches_begin(struct sampled_thread *thread, enum thread_activity activity, uint64_t time_ns)
{
    thread->switches = (struct switch_state){ activity, time_ns, .sampled_ns = time_ns };
}

/* Returns for how long the thread was in the last activity. */
static uint64_t change(struct switch_state *state, enum thread_activity activity, uint64_t time_ns)
{
    uint64_t length_ns = time_ns > state->since_ns ? time_ns - state->since_ns : 0;

    state->activity = activity;
    state->since_ns += length_ns;
    return length_ns;
}

/* ---- On the CPU ---- */

/* If it was not known to run, records were lost, and nothing is known of that time. */
static void run_until(struct sampled_thread *thread, enum thread_activity next, uint64_t time_ns)
{
    bool was_running = thread->switches.activity == THREAD_RUNNING;
    uint64_t length_ns = change(&thread->switches, next, time_ns);

    thread->running_ns += was_running ? (int64_t)length_ns : 0;
}

/* Adds the samples that the thread's time on the CPU should have had, spread over the interval.
 * Without privilege, the kernel drops those that fall in it, and nothing tells their stacks. */
static void add_missing_ticks(const struct switches *self, struct sampled_thread *thread,
                              uint64_t time_ns)
{
    struct switch_state *state = &thread->switches;
    int64_t period_ns = (int64_t)self->threads->period_ns;
    bool is_in_kernel = !self->sees_kernel && self->last_loss_ns < state->sampled_ns;

    /* The thread has a timer on each CPU that it has run on. Each may hold up to one period for
     * which the sample is still to come. */
    int64_t pending = MAX(__builtin_popcountll(state->cpus), 1);
    int64_t count = (thread->running_ns + period_ns / 2) / period_ns - pending;
    uint64_t interval_ns = time_ns - MIN(state->sampled_ns, time_ns);

    for (int64_t i = count; i > 0; i--) {
        uint64_t stack = stack_table_placeholder(
            &self->threads->stacks, is_in_kernel ? RECORDED_KERNEL_CODE : RECORDED_NOT_SAMPLED);

        threads_add_sample(thread, time_ns - interval_ns / (uint64_t)(count + 1) * (uint64_t)i,
                           stack, is_in_kernel ? RECORDED_IN_KERNEL : RECORDED_IN_USER,
                           (uint64_t)period_ns);
        thread->running_ns -= period_ns;
    }
    state->sampled_ns = time_ns;
}

void switches_tick(const struct switches *self, struct sampled_thread *thread, uint64_t time_ns,
                   uint64_t stack, bool is_in_kernel)
{
    const struct call_stack *frames = &self->threads->last_stack;
    uint64_t period_ns = self->threads->period_ns;
    bool has_left_kernel = frames->depth > 0 && frames->locations[0]->follows_system_call;

    thread->running_ns -= (int64_t)period_ns;
    run_until(thread, THREAD_RUNNING, time_ns);
    add_missing_ticks(self, thread, time_ns);
    if (has_left_kernel && !self->sees_kernel)
        threads_add_sample(thread, time_ns, stack, RECORDED_KERNEL_ENTRY, 1);
    threads_add_sample(thread, time_ns, stack, is_in_kernel ? RECORDED_IN_KERNEL : RECORDED_IN_USER,
                       period_ns);
    threads_charge_runnable(self->threads, thread, time_ns, stack);
}

/* ---- Off the CPU ---- */

void switches_out(const struct switches *self, struct sampled_thread *thread, uint64_t time_ns,
                  bool is_preempted)
{
    run_until(thread, is_preempted ? THREAD_RUNNABLE : THREAD_BLOCKED, time_ns);
    if (is_preempted)
        return;
    add_missing_ticks(self, thread, time_ns);
    self->threads->last_block_ns = time_ns;
}

/* The kernel does not record when a thread is woken, only when it runs again. What the scheduler
 * has counted between the two is taken out of the waits that follow. */
static uint64_t without_wake_delay(struct sampled_thread *thread, uint64_t length_ns)
{
    struct switch_state *state = &thread->switches;
    uint64_t delay_ns = MIN(state->wake_delay_ns, length_ns);

    state->wake_delay_ns -= delay_ns;
    state->known_runnable_ns += delay_ns;
    state->has_woken = true;
    thread->runnable_ns += (int64_t)delay_ns;
    return length_ns - delay_ns;
}

static void end_wait(const struct switches *self, struct sampled_thread *thread, uint64_t start_ns,
                     uint64_t end_ns)
{
    struct sampled_threads *threads = self->threads;
    struct wait wait = thread->wait;
    uint64_t length_ns = without_wake_delay(thread, end_ns - start_ns);
    bool is_seen = wait.seen_ns >= start_ns && wait.seen_ns <= end_ns;
    bool is_long = end_ns - start_ns > threads->short_wait_max_ns;

    if (!is_seen && !is_long) {
        thread->blocked_ns += (int64_t)length_ns;
        return;
    }
    if (!is_seen)
        wait = (struct wait){ 0, stack_table_placeholder(&threads->stacks, RECORDED_UNKNOWN_CODE),
                              RECORDED_BLOCKED_UNSEEN };
    if (!is_long) {
        length_ns += (uint64_t)thread->blocked_ns;
        thread->blocked_ns = 0;
        thread->last_wait = wait;
    }
    threads_add_sample(thread, end_ns, wait.stack, wait.kind, length_ns);
    threads_charge_runnable(threads, thread, end_ns, wait.stack);
}

void switches_in(const struct switches *self, struct sampled_thread *thread, uint64_t time_ns,
                 size_t cpu)
{
    struct switch_state *state = &thread->switches;
    enum thread_activity last = state->activity;
    uint64_t length_ns = change(state, THREAD_RUNNING, time_ns);

    state->cpus |= UINT64_C(1) << cpu % 64;
    if (last == THREAD_BLOCKED) {
        end_wait(self, thread, state->since_ns - length_ns, state->since_ns);
        state->sampled_ns = time_ns;
    } else if (last == THREAD_RUNNABLE) {
        thread->runnable_ns += (int64_t)length_ns;
        state->known_runnable_ns += length_ns;
    }
}

void switches_end(const struct switches *self, struct sampled_thread *thread, uint64_t time_ns)
{
    struct switch_state *state = &thread->switches;

    /* Its own end may have been among the lost records. */
    if (state->activity != THREAD_BLOCKED && state->since_ns < self->last_loss_ns)
        return;
    if (state->activity == THREAD_RUNNING)
        switches_out(self, thread, time_ns, false);
    else
        switches_in(self, thread, time_ns, 0);
}

void switches_look_at_waits(const struct switches *self)
{
    FOR_EACH_THREAD (thread, self->threads) {
        const struct switch_state *state = &thread->switches;

        if (!thread->is_polled && state->activity == THREAD_BLOCKED &&
            thread->wait.seen_ns < state->since_ns)
            waits_look_at(self->threads, thread);
    }
}

void switches_find_wake_delays(const struct switches *self)
{
    FOR_EACH_THREAD (thread, self->threads) {
        struct switch_state *state = &thread->switches;
        struct scheduler_times times;

        if (state->has_woken && threads_read_times(thread, &times))
            state->wake_delay_ns =
                times.runnable_ns - MIN(times.runnable_ns, state->known_runnable_ns);
        state->has_woken = false;
    }
}
