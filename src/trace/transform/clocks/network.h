/* The ranks as a graph whose edges are their messages. Ranks go by their indexes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/buffer.h"

/* The messages from one rank to another. */
struct route {
    uint32_t from, to;
    int64_t latency_ns; /* the lowest */
    size_t fastest;     /* the index of the message that has it */
};

struct network {
    size_t rank_count;
    struct route *routes; /* by rising `from` */
    size_t *first_route;  /* of each rank, and then the number of routes */
};

struct route_message {
    int64_t latency_ns;                /* before the fit */
    double sent_after, received_after; /* nanoseconds of drift at the two ends */
    uint32_t route;
    bool is_candidate; /* it has been the fastest of its route */
    bool is_given_up;  /* no fit can mend it */
};
