/* Opens a target group at each place that a set's target has. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "os/files.h"
#include "os/tasks.h"
#include "sources/perf/meters/meters.h"
#include "sources/perf/meters/readers.h"
#include "sources/target.h"

enum {
    THREAD_LIST_TRIES = 100,
    THREADS_CHANGED = 1
};

struct opening {
    struct target_group *group;
    struct int_list cpus; /* empty for any */
    struct meter *meters;
};

static int open_at(struct opening *opening, struct perf_place place)
{
    int result =
        opening->cpus.count ? 0 : target_group_open(opening->group, place, &opening->meters);

    for (size_t i = 0; i < opening->cpus.count && result == 0; i++) {
        place.cpu = opening->cpus.items[i];
        result = target_group_open(opening->group, place, &opening->meters);
    }
    return result;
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

/* If a thread appears meanwhile, there is no way to tell whether it has inherited the event. */
static int open_on_threads(struct opening *opening, pid_t process)
{
    struct int_list before = { 0 };
    struct int_list after = { 0 };
    bool has_any = false;
    int result = list_threads(&before, process);

    for (size_t i = 0; i < before.count && result == 0; i++) {
        int opened = open_at(opening, (struct perf_place){ .pid = before.items[i], .cpu = -1 });

        has_any |= opened == 0;
        if (opened != TARGET_GONE)
            result = opened;
    }
    if (result == 0)
        result = list_threads(&after, process);
    if (result == 0 && has_new_thread(&before, &after))
        result = THREADS_CHANGED;
    if (result == 0 && !has_any)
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

/* ---- PMUs that CPUs share ---- */

/* Such a PMU cannot tell programs apart, whatever the target is. A box may serve one socket only.
 */
static int open_on_boxes(struct opening *opening, const struct tally_set_options *options)
{
    const struct perf_spec *first = opening->group->specs[0];
    struct int_list wanted = { 0 };
    int result = options->cpus ? target_cpus(&wanted, options) : 0;

    for (const struct perf_spec *box = first; box && result == 0; box = box->next) {
        int_list_free(&opening->cpus);
        opening->group->specs[0] = box;
        result = readers_choose(&opening->cpus, box, &wanted);
        if (result == 0 && opening->cpus.count > 0)
            result = open_at(opening, (struct perf_place){ .pid = -1 });
    }
    opening->group->specs[0] = first;
    int_list_free(&wanted);
    if (result == 0 && !opening->meters)
        return fail(TALLY_EUNSUPPORTED, "its PMU serves none of the CPUs that are counted");
    return result;
}

/* The PMUs of RAPL. An event's number is its domain. */
static struct step step_of(const struct perf_spec *spec)
{
    enum {
        GRAPHICS = 4
    };

    /* Graphics that are switched off use no energy, and nor does one core that sleeps. */
    if (strcmp(spec->shared_pmu, "power") == 0)
        return (struct step){ RAPL_STEP_NS, .always_moves = spec->attr.config != GRAPHICS };
    if (strcmp(spec->shared_pmu, "power_core") == 0)
        return (struct step){ RAPL_STEP_NS };
    return (struct step){ 0 };
}

/* ---- Any target ---- */

static int open_on_cgroup(struct opening *opening, const struct tally_set_options *options)
{
    char folder[PATH_MAX];
    int result = target_cgroup(folder, sizeof folder, options);

    if (result < 0)
        return result;

    int fd = sys_open("%s", folder);
    if (fd < 0)
        return fail_errno(-fd, "cannot open the cgroup");
    result = open_at(opening, (struct perf_place){ .pid = fd, .is_cgroup = true });
    close(fd);
    return result;
}

/* An event with cpu=N counts the target only while that is on CPU N. */
static int choose_cpus(struct int_list *cpus, int named_cpu,
                       const struct tally_set_options *options)
{
    if (named_cpu == ANY_CPU && !options->cpus && options->target < TALLY_TARGET_CPUS)
        return 0;

    int result = target_cpus(cpus, options);
    if (result < 0 || named_cpu == ANY_CPU)
        return result;
    if (!int_list_has(cpus, named_cpu))
        return fail(TALLY_EUNSUPPORTED, "CPU %d is not %s", named_cpu,
                    options->cpus ? "among the CPUs that are counted" : "online");
    cpus->items[0] = named_cpu;
    cpus->count = 1;
    return 0;
}

static int open_on_target(struct opening *opening, const struct tally_set_options *options)
{
    struct target_group *group = opening->group;
    int result = choose_cpus(&opening->cpus, group->specs[0]->cpu, options);

    if (result < 0)
        return result;
    switch (options->target) {
    case TALLY_TARGET_CPUS:
        return open_at(opening, (struct perf_place){ .pid = -1 });
    case TALLY_TARGET_CGROUP:
        return open_on_cgroup(opening, options);
    case TALLY_TARGET_PROCESS:
        group->inherits = true;
        group->inherits_to_threads_only = !options->inherit;
        if (!options->inherit &&
            !perf_inherit_threads_only(&(struct perf_event_attr){ .inherit = 1 }))
            return fail(TALLY_EUNSUPPORTED, "before Linux 5.13, a process's future threads cannot "
                                            "be counted without its children; set `inherit`");
        return open_on_process(opening, options->id ? options->id : getpid());
    case TALLY_TARGET_COMMANDS:
        group->inherits = true;
        group->starts_on_exec = true;
        return open_at(opening, (struct perf_place){ .cpu = -1 });
    default:
        group->inherits = options->inherit;
        return open_at(opening, (struct perf_place){ .pid = options->id, .cpu = -1 });
    }
}

int places_open(struct plan *plan, struct target_group *group)
{
    struct opening opening = { .group = group };

    group->opened = 0;
    group->failed = 0;
    memset(group->lacking, 0, sizeof group->lacking);

    int result = group->specs[0]->shared_pmu[0] ? open_on_boxes(&opening, plan->options)
                                                : open_on_target(&opening, plan->options);
    int_list_free(&opening.cpus);
    if (result == 0)
        result = target_group_check_complete(group);
    if (result < 0) {
        meters_close(opening.meters, false);
        return result == TARGET_GONE ? TALLY_ENOTARGET : result;
    }
    for (size_t i = 0; i < group->count; i++) {
        struct term *term = &plan->terms[group->terms[i]];

        term->step = step_of(group->specs[i]);
        if (group->lacking[i])
            term->note = group->lacking[i]->absence_note;
    }
    plan_add(plan, opening.meters);
    return 0;
}
