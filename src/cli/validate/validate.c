/* tally validate: counts each kernel with each preset that it knows. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "cli/availability.h"
#include "cli/cli.h"
#include "cli/validate/report.h"
#include "os/machine/cores.h"

static const char HELP[] =
    "Usage: tally validate [--json]\n"
    "\n"
    "Runs small kernels whose counts are known, and says of each preset that can be counted here\n"
    "whether it is right, off by so much, or dead. It takes a few seconds.\n"
    "\n"
    "Example: tally validate | grep -v right\n";

enum {
    ATTEMPTS = 10
};

struct validation {
    const struct core_kind *kind; /* NULL unless the CPU is hybrid */
    struct finding *findings;
    size_t count;
};

/* Another user of the counters may spoil a run. */
static bool count_run(int64_t *count, struct tally_set *set, struct work *work, uint64_t turns)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (tally_set_start(set) < 0)
            return false;
        work->data = work->run(turns, work->data);
        if (tally_set_stop_counts(set, count) == TALLY_EXACT)
            return true;
    }
    return false;
}

/* The difference between a run and one twice as long is free of all else. This is the middle one of
 * three. */
static bool count_term(int64_t *count, const struct tally_event *term, struct work *work)
{
    struct tally_set *set;
    int64_t found[3] = { 0 };
    bool is_counted = tally_set_open_events(&set, &term, 1, NULL) == 0;

    for (size_t i = 0; i < LENGTH(found) && is_counted; i++) {
        int64_t once = 0;

        is_counted = count_run(&once, set, work, work->turns) &&
                     count_run(&found[i], set, work, 2 * work->turns);
        found[i] -= once;
    }
    tally_set_close(set);
    *count = MAX(MIN(found[0], found[1]), MIN(MAX(found[0], found[1]), found[2]));
    return is_counted;
}

/* Term by term, since some presets need more counters than there are. The bare formula shows even a
 * result that is too wrong for a set to give. */
static bool count_event(int64_t *count, const struct tally_event *event, struct work *work)
{
    int64_t terms[TALLY_TERMS_MAX];
    size_t term_count = 0;
    struct tally_value value;

    if (!tally_event_term(event, 0))
        return count_term(count, event, work);
    for (; tally_event_term(event, term_count); term_count++)
        if (!count_term(&terms[term_count], tally_event_term(event, term_count), work))
            return false;
    if (tally_formula_evaluate(tally_event_formula(event), terms, term_count, &value) < 0)
        return false;
    *count = value.count;
    return value.quality != TALLY_UNMEASURED;
}

static void run_kernel(const struct kernel *kernel, struct finding *findings, size_t count)
{
    struct work work = { 0 };

    for (struct finding *finding = findings; finding < findings + count; finding++) {
        const struct known_count *known = kernel_knows(kernel, finding->stem);
        int64_t counted;

        if (known && !work.memory && !kernel->prepare(&work, kernel->variant))
            break;
        if (known && count_event(&counted, finding->event, &work))
            finding->trials[finding->trial_count++] =
                (struct trial){ kernel, (double)work.turns, known->per_turn * (double)work.turns,
                                (double)counted };
    }
    work_free(&work);
}

static void add_if_available(struct validation *validation, const char *name, const char *stem)
{
    struct finding finding = { stem };

    if (availability_with(name, (struct tally_set_options){ 0 }).status < 0 ||
        tally_event_find(&finding.event, name) < 0)
        return;
    if (!ARRAY_MAKE_ROOM(validation->findings, validation->count))
        exit_for_lack_of_memory();
    validation->findings[validation->count++] = finding;
}

static int add_preset(const struct tally_listed_event *preset, void *context)
{
    struct validation *validation = context;
    const struct tally_event *whole;
    char name[2 * PMU_NAME_MAX];

    if (validation->kind)
        snprintf(name, sizeof name, "%s/%s/", validation->kind->pmu, preset->name);
    if (tally_event_find(&whole, preset->name) == 0)
        add_if_available(validation, validation->kind ? name : preset->name,
                         tally_event_name(whole));
    return 0;
}

static bool move_to(int cpu)
{
    cpu_set_t *set = must_have(CPU_ALLOC(cpu + 1));
    size_t size = CPU_ALLOC_SIZE(cpu + 1);

    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);

    bool has_moved = sched_setaffinity(0, size, set) == 0;
    CPU_FREE(set);
    return has_moved;
}

static bool move_to_kind(const struct core_kind *kind)
{
    for (size_t i = 0; i < kind->cpus.count; i++)
        if (move_to(kind->cpus.items[i]))
            return true;
    log_error("this job may not use the cores of %s, so they are left out", kind->pmu);
    return false;
}

static void run_kernels(struct validation *validation, size_t first)
{
    for (const struct kernel *kernel = kernels; kernel->name && first < validation->count; kernel++)
        run_kernel(kernel, validation->findings + first, validation->count - first);
}

int validate_main(int argc, char **argv)
{
    struct validation validation = { 0 };
    struct availability obstacle = { 0 };
    const struct cores *cores;
    bool as_json;
    int status = take_json_option(&as_json, HELP, argc, argv);

    if (status != GO_ON)
        return status;
    if (cores_get(&cores) < 0)
        return log_error("cannot tell which CPU this is");
    move_to(MAX(sched_getcpu(), 0));
    for (size_t i = 0; i < cores->count; i++) {
        size_t first = validation.count;

        validation.kind = cores->is_hybrid ? &cores->kinds[i] : NULL;
        if (!validation.kind || move_to_kind(validation.kind))
            tally_event_list(TALLY_KIND_PRESET, add_preset, &validation);
        run_kernels(&validation, first);
    }

    size_t preset_count = validation.count;
    if (preset_count == 0)
        obstacle = availability_of("PAPI_TOT_INS");
    add_if_available(&validation, "page-faults", "page-faults");
    run_kernels(&validation, preset_count);
    (as_json ? report_json : report_text)(validation.findings, validation.count, obstacle.remark);
    free(validation.findings);
    return finish_output(stdout, "standard output");
}
