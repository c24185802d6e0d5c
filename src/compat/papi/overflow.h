/* PAPI_overflow and the profiles that are built on it. */
#pragma once

#include "compat/papi/event_set.h"

enum {
    DEFAULT_INTERVAL_NS = 10 * NS_PER_MS
};

/* How often PAPI_OVERFLOW_FORCE_SW looks at the counts. */
extern atomic_int overflow_timer_ns;

/* Gives new counters the set's thresholds. Returns whether it has any, or a TALLY_E* code. */
int overflow_apply(const struct event_set *set, struct tally_set *counters);

/* Before a stop: delivers what a timer has not noticed yet. */
void overflow_flush(int handle);

/* Sets one event's threshold, with a handler or else a profile, which this takes over. */
int overflow_configure(int handle, int code, int threshold, bool by_timer,
                       PAPI_overflow_handler_t handler, struct profile *profile);
