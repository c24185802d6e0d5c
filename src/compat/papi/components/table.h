/* The list of all components. A component's number is its place in it. */
#pragma once

#include "compat/papi/components/component.h"

enum {
    NO_COMPONENT = -1,
    COMPONENT_CPU = 0, /* PAPI's calls that name no component mean this one */
    COMPONENTS_MAX = 32
};

extern __attribute__((visibility("hidden"))) const struct component *const components[];
extern __attribute__((visibility("hidden"))) const int component_count;

/* NO_COMPONENT if there is none. */
int component_named(const char *name);

int component_of_event(const char *name, bool is_machine_wide);
