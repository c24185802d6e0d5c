#include "compat/papi/cpu_component.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "compat/papi/codes.h"
#include "compat/papi/components.h"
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

bool cpu_component_has_counters(void)
{
    int result = try_event("instructions", TALLY_TARGET_THREAD);

    return result != TALLY_EPERM && result != TALLY_ENOPMU;
}

/* A lack of counters or descriptors may pass. */
bool cpu_component_has_event(const char *name)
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

int cpu_component_count_counters(void)
{
    static atomic_int known;

    /* Some CPUs have a fixed counter for instructions, and none has one for branch misses. */
    if (known == 0 && pmu_count_core_kinds() > 0)
        known = count_copies_that_fit("branch-misses");
    if (known == 0 && pmu_count_core_kinds() > 0)
        known = count_copies_that_fit("instructions");
    return known;
}

static int count_available_presets(void)
{
    int count = 0;

    for (int code = PAPI_PRESET_MASK; code < PAPI_END; code++)
        count += PAPI_query_event(code) == PAPI_OK;
    return count;
}

/* The component stays enabled, since the kernel's accounting still gives times and page faults. */
static void explain_lack_of_counters(PAPI_component_info_t *info)
{
#if TALLY_PAPI_ABI >= 702
    info->partially_disabled = !cpu_component_has_counters();
    if (info->partially_disabled)
        text_copy(info->partially_disabled_reason, sizeof info->partially_disabled_reason,
                  tally_last_error());
#else
    (void)info;
#endif
}

void cpu_component_describe(PAPI_component_info_t *info)
{
    struct utsname system;
    bool reads_in_user_space = false;

    if (uname(&system) == 0)
        text_copy(info->kernel_version, sizeof info->kernel_version, system.release);
    info->num_cntrs = cpu_component_count_counters();
    info->num_mpx_cntrs = SET_EVENTS_MAX;
    info->num_native_events = codes_count_native(COMPONENT_CPU);
    info->num_preset_events = count_available_presets();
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

void uncore_component_describe(PAPI_component_info_t *info)
{
    info->num_native_events = codes_count_native(COMPONENT_UNCORE);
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
