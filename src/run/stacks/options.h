/* What `tally record` is asked to sample. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    /* A prime, so that it does not keep step with the program's own timers. It is low, since a
     * sample takes 16 us in a virtual machine, and ranks in lock-step wait for each other's. */
    PROFILER_USUAL_RATE = 97,
    PROFILER_RATE_MAX = 20000
};

struct profiler_options {
    unsigned rate;            /* samples in a second of a thread's running; 0 for none at all */
    const char *event;        /* to sample as well, or NULL */
    uint64_t event_period;    /* 0 to choose one */
    const char *debug_folder; /* or NULL */
    bool may_download;        /* debug information */
    bool names_sites;         /* even at a rate of 0 */
    bool is_quiet;
};
