/* PAPI's presets, from the tables in data/. */
#pragma once

#include "sources/source.h"

/* As a source's. Resolving needs the catalog's lock. */
int presets_resolve(const char *name, struct tally_event *event);
int presets_list(tally_event_visitor *visit, void *context);

/* Records why a preset has no formula here, and returns the error. */
int presets_fail_undefined(void);
