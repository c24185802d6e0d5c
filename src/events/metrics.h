/* Ratios and rates, from data/metrics.tsv. */
#pragma once

#include "os/cores.h"
#include "sources/source.h"

/* As for presets. */
int metrics_resolve(const char *name, const struct core_kind *kind, struct tally_event *event);
int metrics_list(tally_event_visitor *visit, void *context);
