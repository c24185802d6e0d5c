/* The components that are one of the native API's sources under the same name, such as rapl. */
#pragma once

#include "compat/papi/components/component.h"

/* The fields that they have in common. */
#define SOURCE_COMPONENT(its_name, its_description)                                                \
    .name = (its_name), .description = (its_description),                                          \
    .prefix = its_name ":::", .needs_events = true, .describe = source_component_describe,         \
    .write = source_component_write

void source_component_describe(PAPI_component_info_t *info);
void source_component_describe_event(PAPI_event_info_t *info, const struct tally_event *event);
int source_component_write(struct set_member *members, size_t count, const long long *values);

extern const struct component rapl_component, net_component;
