#include "compat/papi/components/table.h"

#include "base/text/text.h"
#include "base/util.h"
#include "compat/papi/components/cpu.h"
#include "compat/papi/components/cuda.h"
#include "compat/papi/components/pcp.h"
#include "compat/papi/components/sde.h"
#include "compat/papi/components/source.h"
#include "compat/papi/components/topdown.h"

#define OF_SOURCE(name, description, ...)                                                          \
    &(const struct component)                                                                      \
    {                                                                                              \
        SOURCE_COMPONENT(name, description), .describe_event = source_component_describe_event,    \
                                             __VA_ARGS__                                           \
    }

const struct component *const components[] = {
    &cpu_component,
    &uncore_component,
    &topdown_component,
    &rapl_component,
    OF_SOURCE("powercap", "Energy and power limits, by zone", .scope = SCOPE_MACHINE),
    OF_SOURCE("coretemp", "Temperatures, fans and other sensors", .scope = SCOPE_MACHINE),
    OF_SOURCE("lmsensors", "Sensors, as libsensors names and corrects them",
              .scope = SCOPE_MACHINE),
    OF_SOURCE("stealtime", "Time that a hypervisor gave to others", .scope = SCOPE_MACHINE),
    OF_SOURCE("io", "The process's reads and writes", .scope = SCOPE_PROCESS),
    OF_SOURCE("appio", "A thread's calls of read, write and their like", .scope = SCOPE_THREAD),
    &net_component,
    OF_SOURCE("infiniband", "Traffic of InfiniBand ports", .scope = SCOPE_MACHINE),
    OF_SOURCE("lustre", "Traffic of Lustre file systems", .scope = SCOPE_MACHINE),
    OF_SOURCE("amd_smi", "Sensors of AMD's GPUs", .scope = SCOPE_MACHINE),
    OF_SOURCE("rocm_smi", "Sensors of AMD's GPUs, by their older names", .scope = SCOPE_MACHINE),
    OF_SOURCE("nvml", "Sensors of NVIDIA's GPUs", .scope = SCOPE_MACHINE, .starts_on_demand = true),
    &cuda_component,
    &pcp_component,
    &sde_component,
#if TALLY_PAPI_ABI >= 700
    &(const struct component){ "sysdetect",
                               .description = "The devices of this machine; no events" },
#endif
};

const int component_count = LENGTH(components);

_Static_assert(LENGTH(components) <= COMPONENTS_MAX, "raise COMPONENTS_MAX");

int component_named(const char *name)
{
    for (int i = 0; i < component_count; i++)
        if (text_same(name, components[i]->name))
            return i;
    return NO_COMPONENT;
}

int component_of_event(const char *name, bool is_machine_wide)
{
    int unprefixed = COMPONENT_CPU;

    for (int i = 0; i < component_count; i++) {
        if (components[i]->prefix && text_after(name, components[i]->prefix))
            return i;
        if (is_machine_wide && components[i]->takes_machine_wide)
            unprefixed = i;
    }
    return unprefixed;
}
