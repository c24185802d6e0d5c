/* Shifts a rank's clock forward wherever a message would still arrive before it leaves. */
#pragma once

#include "trace/model/trace.h"

struct shift_result {
    uint64_t count;
    int64_t largest_ns;
};

/* Adds to the shifts of the ranks' clock maps. The messages' ends have their own ranks' times.
 * Messages that wait for each other in a cycle cannot all be mended so. */
struct shift_result shift_clocks(struct trace *trace);
