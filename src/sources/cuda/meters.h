/* The two ways to count a GPU: in this process, and in its commands. */
#pragma once

#include "sources/cuda/commands/shared_results.h"
#include "sources/source.h"

/* What a name means. */
struct cuda_metric {
    int device;
    const char *chip;
    char wanted_chip[32]; /* "" for any */
    char name[METRIC_NAME_SIZE];
    struct metric_facts facts;
    bool is_mean_by_default;
    size_t pass, pass_count; /* from 1; both are 0 unless the name has pass= */
};

/* The terms of one device, which fit one pass. */
struct cuda_batch {
    int device;
    const char *chip;
    size_t count;
    const char *metrics[PROFILER_METRICS_MAX];
    uint16_t terms[PROFILER_METRICS_MAX];
    const struct cuda_metric *replayed; /* its only metric, if that is one pass of several */
};

int context_meters_open(struct plan *plan, const struct cuda_batch *batch);

/* All of a set's devices share one segment, which the first call makes. */
struct results_segment;
int command_meters_open(struct plan *plan, const struct cuda_batch *batch,
                        struct results_segment **segment);

#define RATIO_LOSS                                                                                 \
    "it does not add up from one range of GPU work to the next, so it has a value only from "      \
    "one start or read to the next, in one context"

/* Stores a value in units of `scale`, if it is a number. */
static inline void store_value(struct snapshot *snapshot, double value, double scale)
{
    if (!meter_round_count(&snapshot->counts[0], value / scale)) {
        snapshot->counts[0] = 0;
        snapshot->is_absent = true;
        snapshot->loss = "CUPTI gives no number for it, as when the GPU did nothing to divide by";
    }
}
