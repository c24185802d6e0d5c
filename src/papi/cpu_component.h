/* What component 0, "perf_event", can do on this machine. */
#pragma once

#include <papi.h>

void cpu_component_describe(PAPI_component_info_t *info);
void uncore_component_describe(PAPI_component_info_t *info);

/* How many ordinary hardware events fit a set, found by trying. 0 with no PMU. */
int cpu_component_count_counters(void);
