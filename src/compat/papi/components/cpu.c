#include "compat/papi/components/cpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/guest/guest.h"
#include "base/text/text.h"
#include "os/perf/pmu.h"

enum {
    COUNTERS_MAX = 32
};

static bool opens(const char *event, unsigned domain, bool *reads_in_user_space)
{
    struct tally_set_options options = { .size = sizeof options, .domain = domain };
    struct tally_set *set;

    if (tally_set_open(&set, event, &options) < 0)
        return false;
    if (reads_in_user_space)
        *reads_in_user_space = tally_set_start(set) == 0 && tally_set_reads_in_user_space(set);
    tally_set_close(set);
    return true;
}

/* Returns the native API's result. */
static int try_event(const char *name, enum tally_target target)
{
    struct tally_set_options options = { .size = sizeof options, .target = target };
    struct tally_set *set;
    int result = tally_set_open(&set, name, &options);

    if (result == 0)
        tally_set_close(set);
    return result;
}

/* False if the machine or the permissions rule them out. tally_last_error() then says why. */
static bool has_counters(void)
{
    int result = try_event("instructions", TALLY_TARGET_THREAD);

    return result != TALLY_EPERM && result != TALLY_ENOPMU;
}

/* A lack of counters or descriptors is temporary, and does not rule the event out. */
static bool has_event(const char *name)
{
    int result = try_event(name, TALLY_TARGET_THREAD);

    return result != TALLY_EPERM && result != TALLY_ENOPMU && result != TALLY_EUNSUPPORTED;
}

/* One event under several spellings takes a counter for each. */
static int count_copies_that_fit(const char *name)
{
    struct tally_set_options options = { .size = sizeof options, .exact = true, .partial = true };
    const struct tally_event *events[COUNTERS_MAX];
    struct tally_set *set;
    int count = 0;

    for (int i = 0; i < COUNTERS_MAX; i++) {
        char spelling[PAPI_MIN_STR_LEN];

        snprintf(spelling, sizeof spelling, "%s:u=%0*d", name, i + 1, 1);
        if (tally_event_find(&events[i], spelling) < 0)
            return 0;
    }
    if (tally_set_open_events(&set, events, COUNTERS_MAX, &options) < 0)
        return 0;
    for (size_t i = 0; i < COUNTERS_MAX; i++)
        count += tally_set_status(set, i) == 0;
    tally_set_close(set);
    tally_release_idle_counters();
    return count;
}

/* How many ordinary hardware events fit a set, found by trying. 0 with no PMU. */
static int count_counters(void)
{
    static atomic_int known;

    /* Some CPUs have a fixed counter for instructions, and none has one for branch misses. */
    if (known == 0 && pmu_count_core_kinds() > 0)
        known = count_copies_that_fit("branch-misses");
    if (known == 0 && pmu_count_core_kinds() > 0)
        known = count_copies_that_fit("instructions");
    return known;
}

/* The component stays enabled, since the kernel's accounting still gives times and page faults. */
static void explain_lack_of_counters(PAPI_component_info_t *info)
{
#if TALLY_PAPI_ABI >= 702
    info->partially_disabled = !has_counters();
    if (info->partially_disabled)
        text_copy(info->partially_disabled_reason, sizeof info->partially_disabled_reason,
                  tally_last_error());
#else
    (void)info;
#endif
}

static void describe_cpu(PAPI_component_info_t *info)
{
    struct utsname system;
    bool reads_in_user_space = false;

    if (uname(&system) == 0)
        text_copy(info->kernel_version, sizeof info->kernel_version, system.release);
    info->num_cntrs = count_counters();
    info->num_mpx_cntrs = SET_EVENTS_MAX;
    if (opens("page-faults:k", TALLY_DOMAIN_ALL, NULL))
        info->available_domains = PAPI_DOM_USER | PAPI_DOM_KERNEL | PAPI_DOM_SUPERVISOR;
    info->available_granularities = PAPI_GRN_THR | PAPI_GRN_PROC | PAPI_GRN_SYS | PAPI_GRN_SYS_CPU;
    explain_lack_of_counters(info);
    info->pmu_names[0] = "perf";
    for (size_t i = 0; i + 1 < PAPI_PMU_MAX && tally_pmu_name(i); i++)
        info->pmu_names[i] = (char *)tally_pmu_name(i);

    opens("instructions", TALLY_DOMAIN_USER, &reads_in_user_space);
    info->fast_counter_read = reads_in_user_space;
    info->hardware_intr = 1;
    info->hardware_intr_sig = MAX(tally_overflow_signal(), 0);
    info->posix1b_timers = 1;
    info->fast_real_timer = 1;
    info->kernel_multiplex = 1;
    info->attach = 1;
    /* Only the right to trace is needed, but programs stop their target by this, as with PAPI. */
    info->attach_must_ptrace = 1;
    info->cntr_umasks = 1;
    info->cpu = 1;
    info->inherit = 1;
}

static void describe_uncore(PAPI_component_info_t *info)
{
    if (!pmu_has_shared()) {
        info->disabled = PAPI_ENOCMP;
        text_copy(info->disabled_reason, sizeof info->disabled_reason,
                  "The kernel shows no PMU that a socket's cores share");
        return;
    }
    /* Any event of a whole CPU needs the same permission. */
    if (try_event("cpu-clock", TALLY_TARGET_CPUS) == TALLY_EPERM) {
        info->disabled = PAPI_EPERM;
        text_copy(info->disabled_reason, sizeof info->disabled_reason, tally_last_error());
        return;
    }
    /* Each PMU has counters of its own, and only the kernel knows how many. */
    info->num_cntrs = info->num_mpx_cntrs = SET_EVENTS_MAX;
    info->available_domains = PAPI_DOM_ALL;
    info->available_granularities = PAPI_GRN_THR | PAPI_GRN_SYS | PAPI_GRN_SYS_CPU;
    info->kernel_multiplex = 1;
    info->cntr_umasks = 1;
    info->cpu = 1;
}

/* ---- Listing ---- */

struct listing {
    tally_event_visitor *visit;
    void *context;
    bool is_machine_wide;
    bool has_counters;
};

/* The kernel's few events are tried one by one. The CPU's thousands need only its counters. */
static int visit_if_countable(const struct tally_listed_event *event, void *context)
{
    const struct listing *listing = context;
    bool is_generic = event->kind & (TALLY_KIND_SOFTWARE | TALLY_KIND_HARDWARE);
    struct tally_listed_event spelled = *event;
    char name[PAPI_HUGE_STR_LEN];

    if (event->is_machine_wide != listing->is_machine_wide)
        return 0;
    if (!event->is_machine_wide && event->kind != TALLY_KIND_SOFTWARE && !listing->has_counters)
        return 0;
    if (!is_generic)
        return listing->visit(event, listing->context);
    if (!has_event(event->name))
        return 0;

    /* PAPI's users know the kernel's events by libpfm4's names, such as perf::PAGE-FAULTS. */
    snprintf(name, sizeof name, "perf::%s", event->name);
    for (char *letter = name + strlen("perf::"); *letter; letter++)
        *letter = text_upper(*letter);
    spelled.name = name;
    return listing->visit(&spelled, listing->context);
}

/* TALLY_KIND_PMU is left out, since libpfm4 has the core's events under other names. */
static int list_cpu(tally_event_visitor *visit, void *context)
{
    GUEST_CALL;
    struct listing listing = { visit, context, .has_counters = has_counters() };

    return tally_event_list(TALLY_KIND_SOFTWARE | TALLY_KIND_HARDWARE | TALLY_KIND_NATIVE,
                            visit_if_countable, &listing);
}

static int list_uncore(tally_event_visitor *visit, void *context)
{
    GUEST_CALL;
    struct listing listing = { visit, context, .is_machine_wide = true };

    return tally_event_list(TALLY_KIND_NATIVE | TALLY_KIND_PMU, visit_if_countable, &listing);
}

const struct component cpu_component = {
    .name = "perf_event",
    .short_name = "perf",
    .description = "The CPU's and the kernel's counters",
    .lists_once = true,
    .describe = describe_cpu,
    .count_counters = count_counters,
    .list = list_cpu,
};

const struct component uncore_component = {
    .name = "perf_event_uncore",
    .short_name = "peu",
    .description = "Counters that a socket's cores share",
    .takes_machine_wide = true,
    .lists_once = true,
    .describe = describe_uncore,
    .list = list_uncore,
};
