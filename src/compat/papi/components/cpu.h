/* The components perf_event and perf_event_uncore. */
#pragma once

#include "compat/papi/components/component.h"

extern const struct component cpu_component, uncore_component;
