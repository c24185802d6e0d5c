/* PAPI_overflow and the profiles that are built on it. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

enum {
    DEFAULT_INTERVAL_NS = 10 * NS_PER_MS
};

/* How often PAPI_OVERFLOW_FORCE_SW looks at the counts. */
extern atomic_int overflow_timer_ns;
