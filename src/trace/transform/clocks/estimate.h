/* A first estimate of the ranks' drifts, from the pairs of ranks that send to each other. */
#pragma once

#include "trace/transform/clocks/network.h"

/* Sets, for each rank, by how much its drift should change. No pair is taken to differ by more than
 * `limit`. `messages` has struct route_message. */
void estimate_drifts(const struct network *network, const struct buffer *messages, double limit,
                     double *changes);
