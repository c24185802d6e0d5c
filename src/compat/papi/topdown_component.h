/* The top-down metrics under PAPI's names. Their values are the bits of doubles, in percent. */
#pragma once

#include "compat/papi/event_set.h"

#define TOPDOWN_PREFIX "topdown:::"

void topdown_component_describe(PAPI_component_info_t *info);

/* Visits those that this CPU has, as tally_event_list() does. */
int topdown_component_list(tally_event_visitor *visit, void *context);

/* Turns the native counts into PAPI's values. */
void topdown_component_convert(const struct event_set *set, long long *values);
