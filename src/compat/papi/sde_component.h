/* Counters that libraries export through libsde. The native API counts those that are whole
 * numbers; PAPI's values may also be doubles and pointers, so they are taken from libsde here. */
#pragma once

#include "compat/papi/event_set.h"
#include "vendor/sde/interface.h"

void sde_component_describe(PAPI_component_info_t *info);
void sde_component_describe_event(PAPI_event_info_t *info);
int sde_component_query(const struct tally_event *event);
int sde_component_check_overflow(void);

/* After the native set has started or stopped. `values` may be NULL. */
int sde_component_count(struct event_set *set, enum operation operation, long long *values);
int sde_component_write(struct event_set *set, const long long *values);

void sde_member_free(struct sde_member *member);
