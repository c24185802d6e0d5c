/* Turns perf_event_open's errno values into reasons. */
#pragma once

#include "os/perf/perf.h"
#include "sources/perf/spec.h"

/* `result` is a negative errno value. Records the sentence, and returns a TALLY_E* code. */
int refusal_explain(int result, const struct perf_spec *spec, const struct perf_event_attr *attr,
                    struct perf_place place);

/* `others` is how many hardware events stand before this one in its set. */
int refusal_too_few_counters(size_t others);
