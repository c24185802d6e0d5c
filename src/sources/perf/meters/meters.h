/* The two kinds of meter that the perf source opens. */
#pragma once

#include "sources/perf/meters/group.h"
#include "sources/perf/meters/target_group.h"

/* A group on the calling thread: the fast way. `terms` has one entry per event of the key.
 * Failures are as for group_open(). */
int thread_meter_open(struct meter **opened, const struct group_key *key, const uint16_t *terms,
                      size_t *failed);

/* On any target: adds a meter to the plan for each thread or CPU. Fails as target_group_open()
 * does. */
int places_open(struct plan *plan, struct target_group *group);

/* Adds the meters for all of the plan's perf events. */
int perf_open_meters(struct plan *plan);
