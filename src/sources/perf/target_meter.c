/* One perf event on one thread, CPU or cgroup. These are not grouped: the kernel refuses to read a
 * group that a child has inherited only in part. */
#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "os/cpus.h"
#include "os/files.h"
#include "os/tasks.h"
#include "sources/perf/meters.h"
#include "sources/perf/refusal.h"
#include "sources/perf/thread_counters.h"
#include "sources/target.h"

enum {
    THREAD_LIST_TRIES = 100,
    THREADS_CHANGED = 1
};

struct target_meter {
    struct meter meter;
    struct perf_fd event;
    uint64_t period;
    bool is_core;
    volatile bool is_stuck; /* in a pause that a signal handler could not end */
    bool starts_on_exec;    /* enabling it would count the opener too */
};

/* One event on its way to being opened everywhere. */
struct opening {
    const struct perf_spec *spec;
    struct perf_event_attr attr;
    size_t term;
    struct meter *meters;
    struct perf_place place; /* the last one tried */
};

static int start(struct meter *meter)
{
    struct target_meter *self = (struct target_meter *)meter;

    self->is_stuck = false;
    if (!self->starts_on_exec && perf_enable(self->event) < 0)
        return fail(TALLY_ELOST, "the program has closed its descriptor");
    if (self->is_core)
        thread_counters_yield_begin();
    return 0;
}

static void stop(struct meter *meter)
{
    const struct target_meter *self = (struct target_meter *)meter;

    if (!self->starts_on_exec)
        perf_disable(self->event);
    if (self->is_core)
        thread_counters_yield_end();
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    const struct target_meter *self = (struct target_meter *)meter;
    struct {
        uint64_t count, enabled_ns, running_ns;
    } reading;

    if (self->is_stuck)
        return fail(TALLY_ELOST, "its counter could not be restarted after an overflow");
    if (!perf_is_ours(self->event))
        return fail(TALLY_ELOST, "the program has closed its descriptor");
    if (perf_read(self->event.fd, &reading, sizeof reading) != sizeof reading)
        return fail(TALLY_ELOST, "its counter can no longer be read");
    snapshot->counts[0] = reading.count;
    snapshot->clock = (struct page_clock){ .origin_ns = reading.enabled_ns,
                                           .lost_ns = reading.enabled_ns - reading.running_ns };
    return 0;
}

static bool arm(struct meter *meter, pid_t thread, int signal)
{
    const struct target_meter *self = (struct target_meter *)meter;

    return self->period && perf_arm(self->event, thread, signal) == 0;
}

static void pause_meter(struct meter *meter, bool is_paused)
{
    struct target_meter *self = (struct target_meter *)meter;

    if (self->starts_on_exec)
        return;
    if (is_paused)
        perf_disable(self->event);
    else if (perf_enable(self->event) < 0)
        self->is_stuck = true;
}

static bool is_intact(struct meter *meter)
{
    return perf_is_ours(((struct target_meter *)meter)->event);
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct target_meter *self = (struct target_meter *)meter;

    (void)in_forked_child;
    perf_close(&self->event);
    free(self);
}

static const struct meter_ops ops = {
    .start = start,
    .stop = stop,
    .read = read_meter,
    .is_intact = is_intact,
    .arm = arm,
    .pause = pause_meter,
    .close = close_meter,
};

/* Returns 0 or a negative errno value. */
static int open_at(struct opening *opening, struct perf_place place)
{
    struct target_meter *self = malloc(sizeof *self);

    opening->place = place;
    if (!self)
        return -ENOMEM;
    *self = (struct target_meter){
        .meter = { &ops, opening->meters, 1, { (uint16_t)opening->term } },
        .period = opening->attr.sample_period,
        .is_core = opening->spec->is_core,
        .starts_on_exec = opening->attr.enable_on_exec,
    };

    int result = perf_open(&self->event, &opening->attr, place, -1);
    if (result < 0)
        free(self);
    else
        opening->meters = &self->meter;
    return result;
}

static int explain(const struct opening *opening, int result)
{
    return result < 0 ? refusal_explain(result, opening->spec, &opening->attr, opening->place) : 0;
}

/* ---- A process ---- */

static int add_thread(pid_t thread, void *threads)
{
    return int_list_add(threads, thread) ? 0 : -ENOMEM;
}

static int list_threads(struct int_list *threads, pid_t process)
{
    int result = tasks_visit_threads(process, add_thread, threads);

    int_list_sort(threads);
    return result < 0 ? target_fail_task(result, process) : 0;
}

static bool has_new_thread(const struct int_list *before, const struct int_list *after)
{
    for (size_t old = 0, i = 0; i < after->count; i++) {
        while (old < before->count && before->items[old] < after->items[i])
            old++;
        if (old == before->count || before->items[old] != after->items[i])
            return true;
    }
    return false;
}

/* Of a thread that appears meanwhile, nobody can tell whether it has inherited the event. */
static int open_on_threads(struct opening *opening, pid_t process)
{
    struct int_list before = { 0 };
    struct int_list after = { 0 };
    int result = list_threads(&before, process);

    for (size_t i = 0; i < before.count && result == 0; i++) {
        int opened = open_at(opening, (struct perf_place){ .pid = before.items[i], .cpu = -1 });

        if (opened != -ESRCH)
            result = explain(opening, opened);
    }
    if (result == 0)
        result = list_threads(&after, process);
    if (result == 0 && has_new_thread(&before, &after))
        result = THREADS_CHANGED;
    if (result == 0 && !opening->meters)
        result = target_fail_task(-ESRCH, process);
    int_list_free(&before);
    int_list_free(&after);
    return result;
}

static int open_on_process(struct opening *opening, pid_t process)
{
    for (int try = 0; try < THREAD_LIST_TRIES; try++) {
        int result = open_on_threads(opening, process);

        if (result != THREADS_CHANGED)
            return result;
        meters_close(opening->meters, false);
        opening->meters = NULL;
    }
    return fail(TALLY_ENOTARGET, "process %d starts threads too fast to catch all of them",
                process);
}

/* ---- CPUs ---- */

/* Every CPU of a socket would count the same thing, so the PMU names one of each. */
static int keep_readers_of_shared_pmu(struct int_list *cpus, const char *pmu)
{
    char text[CPU_LIST_TEXT_MAX];
    struct int_list readers;
    size_t kept = 0;
    int result = sys_read(text, sizeof text, PMU_FOLDER "/%s/cpumask", pmu);

    if (result == 0)
        result = cpus_parse(&readers, text);
    if (result < 0)
        return fail_errno(-result, "cannot read the PMU's cpumask");
    for (size_t i = 0; i < cpus->count; i++)
        if (int_list_has(&readers, cpus->items[i]))
            cpus->items[kept++] = cpus->items[i];
    cpus->count = kept;
    int_list_free(&readers);
    if (kept == 0)
        return fail(TALLY_EUNSUPPORTED, "its PMU is read from CPUs " NAME_FORMAT " only", text);
    return 0;
}

static int open_on_cpus(struct opening *opening, const struct tally_set_options *options,
                        struct perf_place place)
{
    struct int_list cpus;
    int result = target_cpus(&cpus, options);

    if (result == 0 && opening->spec->shared_pmu[0])
        result = keep_readers_of_shared_pmu(&cpus, opening->spec->shared_pmu);
    for (size_t i = 0; i < cpus.count && result == 0; i++) {
        place.cpu = cpus.items[i];
        result = explain(opening, open_at(opening, place));
    }
    int_list_free(&cpus);
    return result;
}

static int open_on_cgroup(struct opening *opening, const struct tally_set_options *options)
{
    char folder[PATH_MAX];
    int result = target_cgroup(folder, sizeof folder, options);

    if (result < 0)
        return result;

    int fd = sys_open("%s", folder);
    if (fd < 0)
        return fail_errno(-fd, "cannot open the cgroup");
    result = open_on_cpus(opening, options, (struct perf_place){ .pid = fd, .is_cgroup = true });
    close(fd);
    return result;
}

static int open_on_target(struct opening *opening, const struct tally_set_options *options)
{
    if (opening->spec->shared_pmu[0] && options->target != TALLY_TARGET_CPUS)
        return fail(TALLY_EUNSUPPORTED, "its PMU is shared by many CPUs and cannot tell programs "
                                        "apart; count the whole machine (tally stat -a)");
    switch (options->target) {
    case TALLY_TARGET_CPUS:
        return open_on_cpus(opening, options, (struct perf_place){ .pid = -1 });
    case TALLY_TARGET_CGROUP:
        return open_on_cgroup(opening, options);
    case TALLY_TARGET_PROCESS:
        opening->attr.inherit = 1;
        if (!options->inherit && !perf_inherit_threads_only(&opening->attr))
            return fail(TALLY_EUNSUPPORTED, "before Linux 5.13, a process's future threads cannot "
                                            "be counted without its children; set `inherit`");
        return open_on_process(opening, options->id ? options->id : getpid());
    case TALLY_TARGET_COMMANDS:
        opening->attr.inherit = 1;
        opening->attr.enable_on_exec = 1;
        return explain(opening, open_at(opening, (struct perf_place){ .cpu = -1 }));
    default:
        opening->attr.inherit = options->inherit;
        return explain(opening,
                       open_at(opening, (struct perf_place){ .pid = options->id, .cpu = -1 }));
    }
}

int target_meters_open(struct meter **opened, struct plan *plan, size_t term, unsigned domain)
{
    const struct perf_spec *spec = spec_of(plan->terms[term].event);
    struct opening opening = { .spec = spec, .attr = spec_attr(spec, domain), .term = term };

    opening.attr.disabled = 1;
    /* PMUs outside the core cannot interrupt. */
    if (spec->level_rule != LEVELS_UNKNOWN)
        opening.attr.sample_period = plan->terms[term].period;

    int result = open_on_target(&opening, plan->options);
    if (result < 0)
        meters_close(opening.meters, false);
    else
        *opened = opening.meters;
    return result;
}
