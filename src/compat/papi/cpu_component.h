/* What component 0, "perf_event", can do on this machine. */
#pragma once

#include <stdbool.h>

#include <papi.h>

void cpu_component_describe(PAPI_component_info_t *info);
void uncore_component_describe(PAPI_component_info_t *info);

/* How many ordinary hardware events fit a set, found by trying. 0 with no PMU. */
int cpu_component_count_counters(void);

/* False if the machine or the permissions rule that out. tally_last_error() then says why. */
bool cpu_component_has_counters(void);
bool cpu_component_has_event(const char *name);
