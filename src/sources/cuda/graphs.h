/* CUPTI counts some metrics by patching the kernels' code. It cannot do that for a CUDA graph, and
 * the graph's context then dies. So their profiler is closed before any use of a graph. */
#pragma once

#include "base/text/text.h"
#include "vendor/nvidia/cuda_abi.h"

#define GRAPH_LOSS                                                                                 \
    "CUPTI counts it by patching the kernels' code, which is not safe in a program that uses "     \
    "CUDA graphs; turn the graphs off, or count a metric with no _sass_ in its name"

static inline bool call_begins_capture(const struct cupti_call *call)
{
    return call->site == CUPTI_ON_ENTRY && call->function &&
           text_after(call->function, "cuStreamBeginCapture");
}

/* Whether the program is about to capture, build or launch a graph. */
static inline bool call_uses_graph(const struct cupti_call *call)
{
    if (call->site != CUPTI_ON_ENTRY || !call->function || text_after(call->function, "cuGraphics"))
        return false;
    return text_after(call->function, "cuGraph") || call_begins_capture(call);
}
