/* The state of the stand-in for libpcp and its daemon, which a test may change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct standin_daemon {
    bool is_down;
    bool breaks_pipe;
    bool lacks_settings;
    uint32_t pid; /* it also shifts the ids of the agent's metrics */
    uint64_t reads[2];
    double duty_cycle, bandwidth;
    int32_t level;

    int open_contexts, current_context, fetch_count;
};
