/* Ratios and rates, from data/metrics.tsv. */
#pragma once

#include "events/event.h"

/* PAPI's names for the top-down metrics begin with this and :::. */
#define TOPDOWN_NAME "topdown"

/* As for presets. */
int metrics_resolve(const char *name, const struct core_kind *kind, struct tally_event *event,
                    event_lookup *find);
int metrics_list(tally_event_visitor *visit, void *context);
