/* Shares CUPTI's one subscription to callbacks, and holds it only while something listens. */
#pragma once

#include "vendor/nvidia/cuda_abi.h"

enum listener {
    LISTENER_OF_GRAPHS,
    LISTENER_OF_IDLE,
    LISTENER_COUNT
};

/* These nest, and a listener always gives the same function. That runs on the program's threads,
 * for the driver's calls and resources, and must call neither of these. The begin returns a result
 * of CUPTI's. */
int callbacks_begin(enum listener listener, cupti_callback *function);
void callbacks_end(enum listener listener);
