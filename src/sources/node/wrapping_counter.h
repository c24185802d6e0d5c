/* Extends an energy counter that wraps around to 64 bits. A program may not read it for hours, so a
 * thread of ours does, for as long as there is such a counter. */
#pragma once

#include <stdatomic.h>

#include "sources/node/probe.h"

struct wrapping_counter {
    const struct probe *probe;
    _Atomic uint64_t total; /* modulo the range, it is the last raw number */
    _Atomic uint64_t last_ns;
    atomic_uint
        discontinuities; /* times that it was reset, or may have gone all the way round unseen */
    struct wrapping_counter *next;
    bool is_watched;
};

/* Takes no lock. Returns 0 or a negative errno value. */
int wrapping_counter_read(struct wrapping_counter *counter, int64_t *total);

/* Has the thread poll it from now on. Returns 0, or an error with its reason. */
int wrapping_counter_watch(struct wrapping_counter *counter);
void wrapping_counter_unwatch(struct wrapping_counter *counter);
