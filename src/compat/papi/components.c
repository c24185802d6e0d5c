#include "compat/papi/components.h"

#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "compat/papi/codes.h"
#include "compat/papi/cpu_component.h"
#include "compat/papi/errors.h"
#include "compat/papi/library.h"
#include "compat/papi/node_components.h"
#include "compat/papi/sde_component.h"
#include "compat/papi/topdown_component.h"

#define SOURCE(name, description, sort)                                                            \
    {                                                                                              \
        name, name, description, name ":::", sort##_component_describe                             \
    }

static const struct kind {
    const char *name;
    const char *short_name;
    const char *description;
    const char *prefix; /* of its events' names */
    void (*describe)(PAPI_component_info_t *info);
} kinds[COMPONENT_COUNT] = {
    [COMPONENT_CPU] = { "perf_event", "perf", "The CPU's and the kernel's counters", NULL,
                        cpu_component_describe },
    [COMPONENT_UNCORE] = { "perf_event_uncore", "peu", "Counters that a socket's cores share", NULL,
                           uncore_component_describe },
    [COMPONENT_TOPDOWN] = { "topdown", "topdown", "Where the core's issue slots went",
                            TOPDOWN_PREFIX, topdown_component_describe },
    [COMPONENT_RAPL] = SOURCE("rapl", "Energy of packages, cores and memory", node),
    [COMPONENT_POWERCAP] = SOURCE("powercap", "Energy and power limits, by zone", node),
    [COMPONENT_CORETEMP] = SOURCE("coretemp", "Temperatures, fans and other sensors", node),
    [COMPONENT_LMSENSORS] =
        SOURCE("lmsensors", "Sensors, as libsensors names and corrects them", node),
    [COMPONENT_STEALTIME] = SOURCE("stealtime", "Time that a hypervisor gave to others", node),
    [COMPONENT_IO] = SOURCE("io", "The process's reads and writes", node),
    [COMPONENT_APPIO] = SOURCE("appio", "A thread's calls of read, write and their like", node),
    [COMPONENT_NET] = SOURCE("net", "Traffic of network interfaces", node),
    [COMPONENT_INFINIBAND] = SOURCE("infiniband", "Traffic of InfiniBand ports", node),
    [COMPONENT_LUSTRE] = SOURCE("lustre", "Traffic of Lustre file systems", node),
    [COMPONENT_AMD_SMI] = SOURCE("amd_smi", "Sensors of AMD's GPUs", node),
    [COMPONENT_ROCM_SMI] = SOURCE("rocm_smi", "Sensors of AMD's GPUs, by their older names", node),
    [COMPONENT_NVML] = SOURCE("nvml", "Sensors of NVIDIA's GPUs", gpu),
    [COMPONENT_CUDA] = SOURCE("cuda", "Hardware counters of NVIDIA's GPUs", gpu),
    [COMPONENT_SDE] = { "sde", "sde", "Counters that libraries export through libsde", SDE_PREFIX,
                        sde_component_describe },
#if TALLY_PAPI_ABI >= 700
    [COMPONENT_SYSDETECT] = { "sysdetect", "sysdetect", "The devices of this machine; no events" },
#endif
};

static struct {
    atomic_bool is_disabled;
    atomic_int domain;
    atomic_int granularity;
    atomic_bool inherits;
    atomic_bool was_asked_for;
    bool is_described; /* guarded by PAPI_LOCK_INFO, as is `info` */
    PAPI_component_info_t info;
} components[COMPONENT_COUNT];

static int find(const char *name)
{
    for (int i = 0; i < COMPONENT_COUNT; i++)
        if (text_same(name, kinds[i].name))
            return i;
    return NO_COMPONENT;
}

void components_begin(void)
{
    const char *setting = getenv("PAPI_DISABLE_COMPONENTS");
    char names[PAPI_HUGE_STR_LEN];
    char *rest = names;

    text_copy(names, sizeof names, setting ? setting : "");
    for (const char *name; (name = names_take(&rest));)
        if (find(name) != NO_COMPONENT)
            components[find(name)].is_disabled = true;
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        components[i].domain = PAPI_DOM_USER;
        components[i].granularity = PAPI_GRN_THR;
        components[i].inherits = false;
    }
}

void components_end(void)
{
    for (int i = 0; i < COMPONENT_COUNT; i++)
        components[i].is_disabled = false;
}

int component_of_event(const char *name, bool is_machine_wide)
{
    for (int i = 0; i < COMPONENT_COUNT; i++)
        if (kinds[i].prefix && text_after(name, kinds[i].prefix))
            return i;
    return is_machine_wide ? COMPONENT_UNCORE : COMPONENT_CPU;
}

const char *component_name(int component)
{
    return kinds[component].name;
}

void component_spell_event(char *name)
{
    /* From 7.0.1 on, PAPI lists net's names one letter short. Both spellings are accepted. */
    if (TALLY_PAPI_ABI > 700 && component_of_event(name, false) == COMPONENT_NET)
        name[strlen(name) - 1] = '\0';
}

void component_note_asked_for(int component)
{
    components[component].was_asked_for = true;
}

bool component_was_asked_for(int component)
{
    return components[component].was_asked_for;
}

int component_check_index(int component)
{
    if (component >= 0 && component < COMPONENT_COUNT)
        return PAPI_OK;
    return papi_fail(PAPI_ENOCMP, "%d is not from 0 to %d", component, COMPONENT_COUNT - 1);
}

int component_check_enabled(int component)
{
    int result = component_check_index(component);

    if (result == PAPI_OK && components[component].is_disabled)
        return papi_fail(PAPI_ECMP_DISABLED, "the program or PAPI_DISABLE_COMPONENTS disabled %s",
                         kinds[component].name);
    return result;
}

struct set_settings component_default_settings(int component)
{
    return (struct set_settings){ .domain = components[component].domain,
                                  .granularity = components[component].granularity,
                                  .attached_cpu = NO_CPU,
                                  .inherits = components[component].inherits };
}

void component_set_default_domain(int component, int domain)
{
    components[component].domain = domain;
}

void component_set_default_granularity(int component, int granularity)
{
    components[component].granularity = granularity;
}

void component_set_default_inherit(int component, bool inherits)
{
    components[component].inherits = inherits;
}

static void describe(PAPI_component_info_t *info, int component)
{
    const struct kind *kind = &kinds[component];

    memset(info, 0, sizeof *info);
    text_copy(info->name, sizeof info->name, kind->name);
    text_copy(info->short_name, sizeof info->short_name, kind->short_name);
    text_copy(info->description, sizeof info->description, kind->description);
    text_copy(info->version, sizeof info->version, tally_version());
    info->CmpIdx = component;
    info->default_domain = PAPI_DOM_USER;
    info->available_domains = PAPI_DOM_USER;
    info->default_granularity = PAPI_GRN_THR;
    info->available_granularities = PAPI_GRN_THR;
    if (components[component].is_disabled) {
        info->disabled = PAPI_ECMP_DISABLED;
        text_copy(info->disabled_reason, sizeof info->disabled_reason,
                  "Disabled by the program, or by PAPI_DISABLE_COMPONENTS");
        return;
    }
    if (!papi_is_ready())
        return;
#if TALLY_PAPI_ABI >= 700
    info->initialized = 1;
#endif
    info->default_domain = components[component].domain;
    info->default_granularity = components[component].granularity;
    papi_begin_quiet();
    if (kind->describe)
        kind->describe(info);
    papi_end_quiet();
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
    GUEST_CALL;

    if (component_check_index(component) < 0)
        return NULL;

    PAPI_component_info_t *info = &components[component].info;
    int sde_events = component == COMPONENT_SDE ? codes_count_native(component) : 0;

    bool is_waiting =
        kinds[component].describe == gpu_component_describe && !component_was_asked_for(component);

    papi_lock(PAPI_LOCK_INFO);
    if (!components[component].is_described ||
        components[component].is_disabled != (info->disabled == PAPI_ECMP_DISABLED)) {
        describe(info, component);
        /* Libraries add counters at any time. */
        if (component == COMPONENT_SDE && !info->disabled)
            info->num_native_events = sde_events;
        components[component].is_described =
            papi_is_ready() && component != COMPONENT_SDE && !is_waiting;
    } else if (info->default_domain != components[component].domain ||
               info->default_granularity != components[component].granularity) {
        info->default_domain = components[component].domain;
        info->default_granularity = components[component].granularity;
    }
    papi_unlock(PAPI_LOCK_INFO);
    return info;
}

int PAPI_num_components(void)
{
    return COMPONENT_COUNT;
}

int PAPI_get_component_index(const char *name)
{
    if (!name)
        return papi_fail_null("the name");

    int component = find(name);
    return component != NO_COMPONENT
               ? component
               : papi_fail(PAPI_ENOCMP, "none is called '" NAME_FORMAT "'", name);
}

int PAPI_disable_component(int component)
{
    int result = component_check_index(component);

    if (result < 0)
        return result;
    if (papi_is_ready())
        return papi_fail(PAPI_ENOINIT, "disable a component before PAPI_library_init, not after");
    components[component].is_disabled = true;
    return PAPI_OK;
}

int PAPI_disable_component_by_name(const char *name)
{
    int component = PAPI_get_component_index(name);

    return component < 0 ? component : PAPI_disable_component(component);
}

int PAPI_num_cmp_hwctrs(int component)
{
    int result = component_check_index(component);

    if (result < 0 || !papi_is_ready() || components[component].is_disabled)
        return result;
    if (component == COMPONENT_CPU)
        return cpu_component_count_counters();
    return PAPI_get_component_info(component)->num_cntrs;
}

int PAPI_num_hwctrs(void)
{
    return PAPI_num_cmp_hwctrs(COMPONENT_CPU);
}
