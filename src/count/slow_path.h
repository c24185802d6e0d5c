/* Start, read, reset and stop for any set, on any thread. fast_path.c falls back to these. */
#pragma once

#include "count/window.h"

enum window_action {
    WINDOW_READ,
    WINDOW_RESET,
    WINDOW_STOP
};

/* `call` names the public function, for messages. */
int slow_path_start(struct tally_set *set, const char *call);
int slow_path_measure(struct tally_set *set, enum window_action action, struct output output,
                      const char *call);
