#include "sources/traits.h"

#include <string.h>

#include "vendor/nvidia/driver.h"

const struct source_traits source_traits[] = {
    { "perf", .follows_tasks = true },
    { "rusage", .is_accounting = true },
    { "io", .is_accounting = true },
    { "rapl", .usual_events = { "rapl:::PACKAGE_ENERGY", "rapl:::DRAM_ENERGY" } },
    { "amd_smi",
      .usual_parts = { ":power_average", ":power_current", ":gfx_activity", ":mem_usage_VRAM" } },
    { "nvml", .usual_parts = { ":power", ":gpu_utilization", ":allocated_memory" },
      .has_devices = driver_is_in_kernel },
    { NULL },
};

const struct source_traits *source_traits_of(const char *name)
{
    const struct source_traits *traits = source_traits;

    while (traits->name && strcmp(traits->name, name) != 0)
        traits++;
    return traits;
}
