/* appio's events, under PAPI's names. */
#pragma once

#include <stddef.h>

#include "sources/appio/interface.h"

#define APPIO_PREFIX "appio:::"

enum appio_form {
    APPIO_SUM,
    APPIO_MICROSECONDS,
    /* These two are gauges, over the time since the set was started. */
    APPIO_MEAN,
    APPIO_STILL_OPEN
};

struct appio_event {
    const char *name;
    enum appio_call call;
    enum appio_total total;
    enum appio_form form;
    const char *unit;
    const char *description;
};

/* Up to one with no name. */
extern const struct appio_event appio_events[];
