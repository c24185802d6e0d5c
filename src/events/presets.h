/* PAPI's presets, from the tables in data/. */
#pragma once

#include "events/event.h"

/* As a source's. Resolving needs the catalog's lock; `kind` is NULL for the sum over all cores. */
int presets_resolve(const char *name, const struct core_kind *kind, struct tally_event *event,
                    event_lookup *find);
int presets_list(tally_event_visitor *visit, void *context);
