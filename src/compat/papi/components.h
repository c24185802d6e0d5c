/* PAPI sorts events into components. A set holds events of one. */
#pragma once

#include "compat/papi/event_set.h"

/* At init and at shutdown. */
void components_begin(void);
void components_end(void);

int component_of_event(const char *name, bool is_machine_wide);

const char *component_name(int component);

/* Turns a name from the native API's listing into the one that this version of PAPI lists. */
void component_spell_event(char *name);

/* Whether the program has named or listed the component's events. */
void component_note_asked_for(int component);
bool component_was_asked_for(int component);

/* PAPI_OK, or an error with its sentence. */
int component_check_index(int component);
int component_check_enabled(int component);

/* What a new set of the component starts with. */
struct set_settings component_default_settings(int component);
void component_set_default_domain(int component, int domain);
void component_set_default_granularity(int component, int granularity);

/* Fortran's way to set PAPI_INHERIT, which names no set. */
void component_set_default_inherit(int component, bool inherits);
