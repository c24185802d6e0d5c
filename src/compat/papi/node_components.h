/* The components that are one of the native API's sources under the same name, such as rapl. */
#pragma once

#include "compat/papi/event_set.h"

void node_component_describe(PAPI_component_info_t *info);

/* The same for cuda and nvml, whose libraries are not looked for until they are asked for. */
void gpu_component_describe(PAPI_component_info_t *info);

/* Whether the set's values can be estimates only because counters such as RAPL's move in steps.
 * PAPI's users expect that. */
bool node_component_accepts_estimates(const struct event_set *set);

/* Turns the native counts into PAPI's values, which are whole numbers. */
long long cuda_component_value(const struct tally_event *event, long long count);
void cuda_component_convert(const struct event_set *set, long long *values);

/* Writes the members that are settings. Returns how many are, or an error. */
int node_component_write(const struct event_set *set, const long long *values);
