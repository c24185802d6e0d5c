/* Counts some metrics in one CUDA context, stretch by stretch. The functions return 0, or an error
 * with its reason. The context need not be current. */
#pragma once

#include "gpu/chip.h"

enum {
    PROFILER_METRICS_MAX = 128
};

struct profiler {
    struct cuda_context *context;
    const char *const *metrics;
    size_t count;

    struct configuration configuration;
    struct cupti_profiler *handle;
    uint8_t *data;
    size_t data_size;
    bool is_in_stretch;
};

/* Starts CUPTI's part for profiling, and gives the name of a device's chip. */
int profiler_find_chip(const char **chip, int device);

/* For a profiler whose first three members are set, and whose others are 0. */
int profiler_open(struct profiler *profiler, const char *chip);

/* Leaves it as it was before it was opened. */
void profiler_close(struct profiler *profiler);

/* Both wait for the context's work so far. `values` gets one for each metric. */
int profiler_begin_stretch(struct profiler *profiler);
int profiler_end_stretch(struct profiler *profiler, double *values);
