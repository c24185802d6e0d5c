/* Adds up an energy counter that wraps around. A program may not look at it for hours, so a thread
 * of ours does, for as long as there is such a counter. */
#pragma once

#include <stdatomic.h>

#include "sources/node/probe.h"

struct odometer {
    const struct probe *probe;
    _Atomic uint64_t total; /* modulo the range, it is the last raw number */
    _Atomic uint64_t last_ns;
    atomic_uint lapses; /* times that it was reset, or may have gone all the way round unseen */
    struct odometer *next;
    bool is_kept;
};

/* Takes no lock. Returns 0 or a negative errno value. */
int odometer_read(struct odometer *odometer, int64_t *total);

/* Has it looked at from now on. Returns 0, or an error with its reason. */
int odometer_keep(struct odometer *odometer);
void odometer_drop(struct odometer *odometer);
