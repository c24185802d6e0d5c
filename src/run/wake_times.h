/* When to wake beside a program. Waking takes a CPU from a rank, and ranks in lock-step each lose
 * what is taken from any. So the times follow from the machine's clock alone, and all its ranks are
 * held up at once. */
#pragma once

#include <stdint.h>

#include "base/containers/id_map.h"

static inline uint64_t next_regular_wake_ns(uint64_t after_ns, uint64_t interval_ns)
{
    return (after_ns / interval_ns + 1) * interval_ns;
}

/* These do not keep step with a loop of the program. They are at most 1.5 intervals apart. */
static inline uint64_t next_irregular_wake_ns(uint64_t after_ns, uint64_t interval_ns)
{
    uint64_t regular_ns = next_regular_wake_ns(after_ns, interval_ns - interval_ns / 31);

    return regular_ns + id_mix(0, regular_ns) % (interval_ns / 2);
}
