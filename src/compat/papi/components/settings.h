/* What the program has chosen for each component. */
#pragma once

#include "compat/papi/components/table.h"

enum {
    NO_CPU = -1
};

struct set_settings {
    int domain;
    int granularity;
    int attached_thread; /* or 0 */
    int attached_cpu;
    bool inherits;
    bool is_multiplexed;
};

/* At init and at shutdown. */
void components_begin(void);
void components_end(void);

/* Whether the program has named or listed the component's events. */
void component_note_asked_for(int component);
bool component_was_asked_for(int component);

bool component_is_disabled(int component);

/* PAPI_OK, or an error with its sentence. */
int component_check_index(int component);
int component_check_enabled(int component);

/* What a new set of the component starts with. */
struct set_settings component_default_settings(int component);
void component_set_default_domain(int component, int domain);
void component_set_default_granularity(int component, int granularity);

/* Fortran's way to set PAPI_INHERIT, which names no set. */
void component_set_default_inherit(int component, bool inherits);
