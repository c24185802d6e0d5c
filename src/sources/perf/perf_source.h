/* Events that perf_event_open(2) counts. */
#pragma once

#include "os/cores.h"
#include "sources/source.h"

extern const struct source perf_source;

/* As a source's `resolve`, for the vendors' files that TALLY_EVENT_PATH names. */
int perf_source_resolve_from_files(const char *name, struct tally_event *event);

/* Makes `event` the part of `whole` that is counted on one kind of core. */
int perf_source_keep_kind(struct tally_event *event, const struct tally_event *whole,
                          const struct core_kind *kind);
