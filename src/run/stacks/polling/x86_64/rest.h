/* What is left to do of a system call that a stop has cut short. */
#pragma once

#include <stdbool.h>

#include "os/system_call.h"

struct rest {
    struct system_call call;
    /* Its result adds to the unsigned int at this address of the thread's. With 0, it adds to the
     * result of the call that was cut short. */
    uint64_t count_address;
};

/* These find the call that does the next part, where `done` is the result so far, and not 0. False
 * if all is done, or if a stop is not what could have cut this call short. */

/* For calls that move bytes. */
bool transfer_find_rest(struct rest *rest, pid_t thread, const struct system_call *call,
                        uint64_t done);

/* For calls that handle several messages or requests. */
bool batch_find_rest(struct rest *rest, pid_t thread, const struct system_call *call,
                     uint64_t done);
