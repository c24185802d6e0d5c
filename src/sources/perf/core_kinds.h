/* On a hybrid CPU, an event has a spec for each kind of core. */
#pragma once

#include "sources/perf/spec.h"

/* Gives an event that names no kind of core a spec for each, and notes a kind that lacks one. */
int core_kinds_settle(struct parsed_event *parsed);

/* Takes the specs of all other kinds away. */
int core_kinds_keep_one(struct perf_spec *kept, const struct perf_spec *all,
                        const struct core_kind *kind);

/* The spec of an event for this kind, which is NULL unless the CPU is hybrid; or NULL. */
const struct perf_spec *core_kinds_spec(const struct perf_spec *all, const struct core_kind *kind);

/* An event that every core of the kind has. */
struct perf_spec core_kinds_instructions(const struct core_kind *kind);
