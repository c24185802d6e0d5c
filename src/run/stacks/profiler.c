#include "run/stacks/profiler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/command/log.h"
#include "os/files.h"
#include "os/launcher.h"
#include "run/stacks/chosen_event.h"
#include "run/stacks/follower.h"
#include "run/stacks/notes.h"
#include "run/stacks/sites.h"
#include "run/stacks/symbolizer.h"
#include "run/wake_times.h"

/* While threads block, while they only run, and while none runs */
static const uint64_t POLL_INTERVAL_NS = 10 * NS_PER_MS;
static const uint64_t BUSY_POLL_INTERVAL_NS = 50 * NS_PER_MS;
static const uint64_t IDLE_POLL_INTERVAL_NS = 100 * NS_PER_MS;

/* While threads only run, where a new one is not sampled until a poll has given it a ring */
static const uint64_t FOLLOWING_POLL_INTERVAL_NS = 20 * NS_PER_MS;

static const uint64_t WAKE_DELAY_INTERVAL_NS = 50 * NS_PER_MS;
static const uint64_t SAVE_INTERVAL_NS = NS_PER_S;

/* A busy machine alone does not make a poll this late. */
static const uint64_t ABSENCE_MIN_NS = NS_PER_S;

enum {
    /* The time between polls is at least this many times what a poll costs. */
    COST_FACTOR = 50,

    /* The time between polls is at least the time since a thread last blocked, divided by this. */
    IDLE_DIVISOR = 8
};

struct profiler {
    struct profiler_options options;
    const struct guest_file *file;
    struct sampled_threads threads;
    struct perf_sampler perf;
    struct polling polling;
    struct follower follower;
    struct symbolizer symbolizer;
    struct timer *timer;
    uint64_t saved_sampling[3]; /* the numbers of the last RECORD_SAMPLING */
    uint64_t usual_interval_ns;
    uint64_t active_ns; /* when a thread was last known to have run */
    uint64_t poll_due_ns, wake_delays_due_ns, save_due_ns;
    uint64_t absent_ns; /* the sum of the delays of polls that were ABSENCE_MIN_NS late or more */
    struct defined_sites sites;
    struct gathered_blocks gathered;
};

/* ---- Opening ---- */

/* Perf's times are those outside any time namespace. */
static int64_t find_clock_offset_ns(void)
{
    char text[64];
    char *rest = text;

    if (sys_read_field(text, sizeof text, "monotonic", "/proc/self/timens_offsets") < 0)
        return 0;

    int64_t seconds = strtoll(rest, &rest, 10);
    return seconds * (int64_t)NS_PER_S + strtoll(rest, NULL, 10);
}

static int open_perf(struct profiler *self, pid_t process, int ranks_on_machine)
{
    struct rings *rings = &self->perf.rings;
    struct buffer chosen = { 0 };
    int status = self->options.event ? chosen_event_find(&chosen, &self->options) : 0;
    int result = status ? 0 : rings_init(rings, self->threads.period_ns, &chosen, ranks_on_machine);

    buffer_free(&chosen);
    if (status != 0)
        return status;
    if (result == 0 && !process)
        result = rings_open_by_cpu(rings);
    if (result == 0 || result == -ENOSPC) {
        self->perf.switches = (struct switches){ &self->threads, rings->sees_kernel };
        self->perf.clock_offset_ns = find_clock_offset_ns();
        self->follower.perf = &self->perf;
        return 0;
    }
    if (self->options.event)
        return chosen_event_log_refusal(self->options.event, -result);
    rings_free(rings);
    self->threads.period_ns = self->usual_interval_ns =
        MAX(self->threads.period_ns, self->usual_interval_ns);
    notes_add_polling(&self->threads, -result);
    return 0;
}

static int check_access(pid_t process)
{
    char first[2];
    int result = sys_read(first, sizeof first, "/proc/%d/maps", process);

    if (result != -EACCES && result != -EPERM)
        return 0;
    return log_error(
        "cannot sample process %d: it belongs to another user, or has more privileges. "
        "Run tally as that user, or as root",
        process);
}

/* Ranks that share CPUs share the cost of polling too. */
static uint64_t usual_interval_ns(int ranks_on_machine)
{
    uint64_t ranks_per_cpu = (uint64_t)ranks_on_machine / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);

    return MIN(POLL_INTERVAL_NS * MAX(ranks_per_cpu / 2, 1), IDLE_POLL_INTERVAL_NS);
}

int profiler_open(struct profiler **profiler, const struct profiler_options *options,
                  const struct recording *recording, const struct guest_file *file, pid_t process)
{
    const struct naming_options naming = { options->debug_folder, options->may_download };
    int ranks_on_machine = launch_count_local_ranks();

    *profiler = NULL;
    if (options->rate == 0 && !options->names_sites)
        return 0;
    if (process && check_access(process) != 0)
        return EXIT_TALLY_FAILED;

    struct profiler *self = *profiler = must_have(calloc(1, sizeof *self));
    self->options = *options;
    self->file = file;
    self->usual_interval_ns = usual_interval_ns(ranks_on_machine);
    self->threads.recording = recording;
    self->threads.period_ns = options->rate ? NS_PER_S / options->rate : 0;
    self->follower = (struct follower){ &self->threads, .finds_new_threads = !process };
    self->polling =
        (struct polling){ &self->threads, .on_activity = follower_look_around, &self->follower };
    block_stream_init(&self->threads.stacks.code, recording, STREAM_OF_CODE);

    int result = symbolizer_start(&self->symbolizer, recording, file, &naming);
    if (result < 0)
        return log_error("cannot start a process to name functions: %s", strerror(-result));
    return options->rate ? open_perf(self, process, ranks_on_machine) : 0;
}

/* ---- Sampling ---- */

static void put_sampling_if_changed(struct profiler *self)
{
    struct sampled_threads *threads = &self->threads;
    const uint64_t numbers[] = { threads->period_ns, self->perf.lost_count,
                                 self->perf.throttle_count };

    if (memcmp(numbers, self->saved_sampling, sizeof numbers) == 0)
        return;
    memcpy(self->saved_sampling, numbers, sizeof numbers);
    recording_add_feature(threads->recording, FEATURE_STACKS);
    block_stream_put(&threads->stacks.code,
                     RECORD_PARTS(RECORD_SAMPLING, numbers, LENGTH(numbers),
                                  TEXTS(self->options.event ? self->options.event : "")),
                     0);
}

static void save(struct profiler *self, uint64_t patience_ns)
{
    struct sampled_threads *threads = &self->threads;
    struct saving saving;

    sites_define_new(&self->sites, threads);
    if (saving_begin(&saving, threads->recording, self->file, patience_ns) < 0)
        return;
    saving.gathered = &self->gathered;
    put_sampling_if_changed(self);
    threads_save(threads, &saving);
    saving_end(&saving);
}

static void read_rings(struct profiler *self, uint64_t until_ns)
{
    if (self->follower.perf && perf_sampler_read(&self->perf, until_ns) > 0)
        self->active_ns = until_ns;
}

/* Each poll takes a CPU from the program, so they become rare while there is nothing to see. The
 * interval grows in steps, so that ranks have the same. */
static uint64_t wanted_interval_ns(const struct profiler *self, uint64_t now_ns)
{
    uint64_t busy_max_ns =
        self->perf.rings.is_by_cpu ? BUSY_POLL_INTERVAL_NS : FOLLOWING_POLL_INTERVAL_NS;
    uint64_t busy_ns = MIN((now_ns - self->threads.last_block_ns) / IDLE_DIVISOR, busy_max_ns);
    uint64_t idle_ns = MIN((now_ns - self->active_ns) / IDLE_DIVISOR, IDLE_POLL_INTERVAL_NS);

    return MAX(busy_ns, idle_ns) / POLL_INTERVAL_NS * POLL_INTERVAL_NS;
}

/* While no thread blocks, there is no loop of waits to keep step with. Polls are then regular, and
 * share their wakes with the reading of counters and with the saver. */
static uint64_t next_poll_ns(const struct profiler *self, uint64_t after_ns)
{
    uint64_t interval_ns = self->threads.poll_interval_ns;
    bool is_calm = after_ns - self->threads.last_block_ns >= IDLE_DIVISOR * BUSY_POLL_INTERVAL_NS;

    if (is_calm && interval_ns % BUSY_POLL_INTERVAL_NS == 0)
        return next_regular_wake_ns(after_ns, interval_ns);
    return next_irregular_wake_ns(after_ns, interval_ns);
}

static void count_absence(struct profiler *self, uint64_t now_ns)
{
    if (self->timer && now_ns >= self->poll_due_ns + ABSENCE_MIN_NS)
        self->absent_ns += now_ns - self->poll_due_ns;
}

static void poll_threads(struct profiler *self, uint64_t now_ns)
{
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t known_stacks = self->threads.stacks.stack_count;

    if (self->follower.perf)
        switches_look_at_waits(&self->perf.switches);
    if (self->follower.perf && now_ns >= self->wake_delays_due_ns) {
        switches_find_wake_delays(&self->perf.switches);
        self->wake_delays_due_ns = now_ns + WAKE_DELAY_INTERVAL_NS;
    }
    if (self->follower.polled_count > 0 && polling_poll(&self->polling) > 0)
        self->active_ns = self->threads.last_block_ns = now_ns;

    /* A new stack may have meant reading a file, which is not the usual cost. */
    bool is_usual = self->threads.stacks.stack_count == known_stacks;
    uint64_t cost_ns = is_usual ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns : 0;
    uint64_t least_ns = MAX(self->usual_interval_ns, cost_ns * COST_FACTOR);
    self->threads.short_wait_max_ns = 2 * least_ns;
    self->threads.poll_interval_ns = MAX(wanted_interval_ns(self, now_ns), least_ns);
    self->poll_due_ns = next_poll_ns(self, MAX(now_ns, self->poll_due_ns));
}

/* Waiting for the helper would lose samples, so that is only done before descriptors run out. */
static void trim_modules(struct profiler *self)
{
    struct modules *modules = &self->threads.modules;
    bool must_wait = (long)BUFFER_COUNT(&modules->all, struct module *) > sysconf(_SC_OPEN_MAX) / 2;

    if (symbolizer_send(&self->symbolizer, modules, must_wait))
        modules_trim(modules);
}

static void set_timer(struct profiler *self, uint64_t now_ns)
{
    const struct rings *rings = &self->perf.rings;

    self->timer->due_ns = self->poll_due_ns;
    self->timer->fd = self->follower.perf && !rings_can_wait(rings, self->poll_due_ns - now_ns)
                          ? rings->epoll
                          : 0;
}

static void save_and_name(void *context)
{
    struct profiler *self = context;

    save(self, 0);
    symbolizer_send(&self->symbolizer, &self->threads.modules, false);
}

static void on_timer(void *context)
{
    struct profiler *self = context;
    struct modules *modules = &self->threads.modules;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    count_absence(self, now_ns);
    read_rings(self, now_ns);
    if (self->perf.has_new_threads)
        follower_add_new_threads(&self->follower);
    self->perf.has_new_threads = false;

    /* A ring has woken us shortly before, which saves waking again. */
    if (now_ns + self->threads.poll_interval_ns / 2 >= self->poll_due_ns)
        poll_threads(self, now_ns);
    if (now_ns >= self->save_due_ns) {
        self->save_due_ns = next_regular_wake_ns(now_ns, SAVE_INTERVAL_NS);
        save_and_name(self);
    }
    if (modules_need_trimming(modules))
        trim_modules(self);
    set_timer(self, now_ns);
}

static bool on_status(void *context, pid_t thread, int status)
{
    struct profiler *self = context;

    return self->follower.polled_count > 0 && polling_take_status(&self->polling, thread, status);
}

void profiler_follow(struct profiler *self, struct workload *workload, struct timer *timer)
{
    if (!self)
        return;
    self->active_ns = self->threads.last_block_ns = clock_ns(CLOCK_MONOTONIC);
    self->save_due_ns = self->active_ns + SAVE_INTERVAL_NS / 10;
    if (self->options.rate == 0) {
        *timer = (struct timer){ self->save_due_ns, SAVE_INTERVAL_NS, save_and_name, self };
        return;
    }
    self->threads.poll_interval_ns = self->usual_interval_ns;
    self->threads.short_wait_max_ns = 2 * self->usual_interval_ns;
    self->poll_due_ns = self->active_ns + self->usual_interval_ns / 2;
    self->timer = timer;
    *timer = (struct timer){ self->poll_due_ns, 0, on_timer, self, self->perf.rings.epoll };
    workload->take_status = on_status;
    workload->status_context = self;
    if (!self->perf.rings.is_by_cpu)
        follower_add_process(&self->follower,
                             workload->child ? workload->child : workload->watched);
    self->follower.finds_new_threads = true;
}

/* ---- Ending ---- */

void profiler_stop(struct profiler *self, uint64_t end_ns)
{
    if (!self)
        return;
    count_absence(self, end_ns);
    read_rings(self, end_ns);
    FOR_EACH_THREAD (thread, &self->threads) {
        if (thread->is_polled) {
            polling_end(&self->polling, thread);
            continue;
        }
        if (thread->is_followed)
            switches_end(&self->perf.switches, thread, end_ns);
        self->follower.missed_count += !thread->is_followed;
        threads_remove(&self->threads, thread, end_ns);
    }
    if (self->options.rate > 0)
        notes_add_limits(&self->follower, &self->polling);
    if (self->absent_ns > 0)
        notes_add_absence(&self->threads, self->absent_ns);
    save(self, LAST_PATIENCE_NS);
    symbolizer_send(&self->symbolizer, &self->threads.modules, true);
    symbolizer_release(&self->symbolizer);
}

void profiler_close(struct profiler *self)
{
    if (!self)
        return;
    if (self->options.rate > 0)
        rings_free(&self->perf.rings);
    threads_free(&self->threads);
    symbolizer_finish(&self->symbolizer);
    free(self);
}
