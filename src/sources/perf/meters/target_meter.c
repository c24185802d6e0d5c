#include "sources/perf/meters/target_meter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "sources/perf/meters/thread_counters.h"

static const uint64_t SKEW_MAX_NS = 100 * NS_PER_US;

struct reading {
    uint64_t count, enabled_ns, running_ns;
};

static int enable_leaders(const struct target_meter *self)
{
    int result = 0;

    for (size_t i = 0; i < self->counter_count && result == 0; i++)
        if (self->counters[i].leads)
            result = perf_enable(self->counters[i].event);
    return result;
}

static void disable_leaders(const struct target_meter *self)
{
    for (size_t i = 0; i < self->counter_count; i++)
        if (self->counters[i].leads)
            perf_disable(self->counters[i].event);
}

static int start(struct meter *meter)
{
    struct target_meter *self = (struct target_meter *)meter;

    self->is_stuck = false;
    if (!self->starts_on_exec && enable_leaders(self) < 0) {
        disable_leaders(self);
        return fail(TALLY_ELOST, PERF_CLOSED);
    }
    if (self->is_core)
        thread_counters_yield_begin();
    return 0;
}

static void stop(struct meter *meter)
{
    const struct target_meter *self = (struct target_meter *)meter;

    if (!self->starts_on_exec)
        disable_leaders(self);
    if (self->is_core)
        thread_counters_yield_end();
}

/* The sums of the times of the groups' leaders. */
struct times {
    size_t leader_count;
    uint64_t least_enabled_ns, most_enabled_ns;
    uint64_t running_ns;
    bool has_counted; /* an event has run, and not only a hidden timing counter */
    bool has_clock;
    uint64_t clock_ns;
};

static void add_times(struct times *times, const struct counter *counter,
                      const struct reading *reading)
{
    times->has_counted |= counter->index < COUNTER_HIDDEN && reading->running_ns > 0;
    if (counter->index == COUNTER_CLOCK) {
        times->has_clock = true;
        times->clock_ns = reading->running_ns;
    } else if (counter->leads) {
        times->leader_count++;
        times->least_enabled_ns = MIN(times->least_enabled_ns, reading->enabled_ns);
        times->most_enabled_ns = MAX(times->most_enabled_ns, reading->enabled_ns);
        times->running_ns += reading->running_ns;
    }
}

/* Each kind's group runs while the target is on that kind, so together they should run all the
 * time. They are enabled and read one after the other, and the small gap that this causes is not
 * lost time. */
static struct page_clock clock_of(const struct times *times)
{
    uint64_t due_ns = times->has_clock ? times->clock_ns : times->least_enabled_ns;
    uint64_t lost_ns = due_ns - MIN(times->running_ns, due_ns);
    uint64_t skew_ns = times->most_enabled_ns - times->least_enabled_ns + SKEW_MAX_NS;

    if ((times->has_clock || times->leader_count > 1) && lost_ns <= MIN(skew_ns, due_ns / 20))
        lost_ns = 0;
    return (struct page_clock){ .origin_ns = due_ns, .lost_ns = lost_ns };
}

static const char *explain_failed_read(long length)
{
    if (length == 0)
        return "it is pinned, and the kernel had no counter free for it; pin fewer events";
    return length == -EBADF ? PERF_CLOSED : "its counter can no longer be read";
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    const struct target_meter *self = (struct target_meter *)meter;
    struct times times = { .least_enabled_ns = UINT64_MAX };

    if (self->is_stuck)
        return fail(TALLY_ELOST, "its counter could not be restarted after an overflow");
    memset(snapshot->counts, 0, meter->count * sizeof *snapshot->counts);
    for (const struct counter *counter = self->counters;
         counter < self->counters + self->counter_count; counter++) {
        struct reading reading;
        long length = perf_read(counter->event, &reading, sizeof reading);

        if (length != sizeof reading) {
            snapshot->loss = explain_failed_read(length);
            return fail(TALLY_ELOST, "%s", snapshot->loss);
        }
        if (counter->index < COUNTER_HIDDEN)
            snapshot->counts[counter->index] += reading.count;
        add_times(&times, counter, &reading);
    }
    snapshot->clock = clock_of(&times);
    /* If only hidden timing counters have run, there is no rate from which to estimate the event.
     */
    snapshot->is_absent = !times.has_counted && times.running_ns > 0 && snapshot->clock.lost_ns > 0;
    return 0;
}

static bool arm(struct meter *meter, pid_t thread, int signal)
{
    const struct target_meter *self = (struct target_meter *)meter;
    bool is_armed = self->has_period;

    for (size_t i = 0; i < self->counter_count && is_armed; i++)
        if (self->counters[i].index < COUNTER_HIDDEN)
            is_armed = perf_arm(self->counters[i].event, thread, signal) == 0;
    return is_armed;
}

static void pause_meter(struct meter *meter, bool is_paused)
{
    struct target_meter *self = (struct target_meter *)meter;

    if (self->starts_on_exec)
        return;
    if (is_paused)
        disable_leaders(self);
    else if (enable_leaders(self) < 0)
        self->is_stuck = true;
}

static bool is_intact(struct meter *meter)
{
    const struct target_meter *self = (struct target_meter *)meter;

    for (size_t i = 0; i < self->counter_count; i++)
        if (!perf_is_ours(self->counters[i].event))
            return false;
    return true;
}

/* A leader goes after its group: without it the others would start to count on their own. */
static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct target_meter *self = (struct target_meter *)meter;

    (void)in_forked_child;
    while (self->counter_count > 0)
        perf_close(&self->counters[--self->counter_count].event);
    free(self);
}

const struct meter_ops target_meter_ops = {
    .start = start,
    .stop = stop,
    .read = read_meter,
    .is_intact = is_intact,
    .arm = arm,
    .pause = pause_meter,
    .close = close_meter,
};
