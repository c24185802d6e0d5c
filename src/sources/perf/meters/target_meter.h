/* A target group that is open. */
#pragma once

#include "os/machine/cores.h"
#include "sources/meter.h"

enum {
    /* A helper whose count is not used: it gives times, or leads the group. */
    COUNTER_HIDDEN = METER_COUNTERS_MAX,
    /* Runs just while the target is on the meter's CPU. */
    COUNTER_CLOCK
};

struct counter {
    struct perf_fd event;
    uint8_t index; /* in the meter, or one of the above */
    bool leads;
};

struct target_meter {
    struct meter meter;
    bool is_core;
    bool has_period;
    bool starts_on_exec;    /* enabling it would count the opener too */
    volatile bool is_stuck; /* in a pause that a signal handler could not end */
    size_t counter_count;
    struct counter counters[];
};

extern const struct meter_ops target_meter_ops;
