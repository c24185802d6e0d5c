#include "run/loop.h"

#include <assert.h>
#include <poll.h>
#include <sys/param.h>

#include "base/clock.h"

static void run_if_due(struct timer *timer)
{
    uint64_t due_ns = timer->due_ns;

    if (due_ns == 0 || due_ns > clock_ns(CLOCK_MONOTONIC))
        return;
    timer->due_ns = 0;
    timer->run(timer->context);
    if (timer->interval_ns) {
        uint64_t missed = (clock_ns(CLOCK_MONOTONIC) - due_ns) / timer->interval_ns;

        timer->due_ns = due_ns + (missed + 1) * timer->interval_ns;
    }
}

/* A timer whose descriptor is readable becomes due. Returns whether the workload has news. */
static bool wait_until(uint64_t deadline_ns, struct timer *timers, size_t timer_count)
{
    struct pollfd fds[LOOP_TIMERS_MAX + 1];
    uint64_t wake_ns = deadline_ns;

    for (size_t i = 0; i < timer_count; i++) {
        fds[i] = (struct pollfd){ timers[i].fd ? timers[i].fd : -1, POLLIN };
        if (timers[i].due_ns)
            wake_ns = MIN(wake_ns, timers[i].due_ns);
    }
    fds[timer_count] = (struct pollfd){ workload_signal_fd(), POLLIN };

    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    uint64_t left_ns = wake_ns > now_ns ? wake_ns - now_ns : 0;
    struct timespec timeout = timespec_from_ns(MIN(left_ns, 3600 * NS_PER_S));
    ppoll(fds, timer_count + 1, &timeout, NULL);
    for (size_t i = 0; i < timer_count; i++)
        if (fds[i].revents)
            timers[i].due_ns = now_ns;
    return fds[timer_count].revents || clock_ns(CLOCK_MONOTONIC) >= deadline_ns;
}

void loop_run(struct workload *workload, struct timer *timers, size_t timer_count)
{
    assert(timer_count <= LOOP_TIMERS_MAX);
    for (uint64_t deadline_ns; !workload_step(workload, &deadline_ns);) {
        do {
            for (size_t i = 0; i < timer_count; i++)
                run_if_due(&timers[i]);
        } while (!wait_until(deadline_ns, timers, timer_count));
    }
}
