/* Finds offsets for the ranks' clocks that give each message at least some latency.
 *
 * A message from i to j demands offset[j] - offset[i] >= goal - latency. Such a system is a problem
 * of longest paths. It has a solution unless the latencies around some cycle of ranks add up to too
 * little. */
#pragma once

#include "trace/transform/clocks/network.h"

/* Finds the least offsets that are no lower than those given. An offset of INT64_MIN is not set,
 * and stays so unless a route leads to it.
 *
 * Returns false if there are none. `cycles`, unless it is NULL, then has one or more cycles that
 * forbid them: for each its routes as const struct route *, and then NULL. */
bool raise_offsets(const struct network *network, int64_t goal_ns, int64_t *offsets,
                   struct buffer *cycles);
