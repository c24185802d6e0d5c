/* The two kinds of meter that the perf source opens. */
#pragma once

#include "sources/perf/group.h"

/* A group on the calling thread: the fast way. `terms` has one entry per event of the key.
 * Failures are as for group_open(). */
int thread_meter_open(struct meter **opened, const struct group_key *key, const uint16_t *terms,
                      size_t *failed);

/* One event on any target, as a list of meters: one per thread or CPU. */
int target_meters_open(struct meter **opened, struct plan *plan, size_t term, unsigned domain);
