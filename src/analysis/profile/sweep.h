/* Goes through the calls of a rank's threads in time order, and divides each instant equally among
 * the threads that are in a region then. */
#pragma once

#include "analysis/profile/call_log.h"

/* What some calls get of the time. */
struct portion {
    int64_t own_ns;        /* while one that ended was the innermost */
    int64_t unfinished_ns; /* while one that never ended was */
    int64_t inclusive_ns;  /* while one that ended was open */
};

/* `logs` has a flushed struct call_log for each thread. Both return for how long any thread was in
 * a region. The arrays are by visit. */
int64_t sweep_divide(const struct buffer *logs, struct portion *portions, size_t visit_count);
int64_t sweep_cover(const struct buffer *logs, const bool *is_counted);
