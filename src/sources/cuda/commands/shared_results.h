/* Memory that a set shares with the hook in its commands. The set writes what is to be counted, and
 * each CUDA context adds its values as it ends. */
#pragma once

#include <stdatomic.h>

#include "vendor/nvidia/profiler.h"

#define RESULTS_VARIABLE "TALLY_CUDA_RESULTS" /* the id of a System V segment */
#define HOOK_FILE "tally/cuda-hook.so"        /* below libtally's folder */

enum {
    RESULTS_VERSION = 3,
    CUDA_DEVICES_MAX = 32,
    METRIC_NAME_SIZE = 256
};

/* Only the first failure is kept. */
struct shared_failure {
    atomic_flag has_writer;
    atomic_bool is_posted;
    char reason[640];
};

struct shared_device {
    struct cuda_uuid uuid; /* a command may number the GPUs in its own way */
    struct shared_failure failure;
    unsigned count;
    bool is_replayed; /* then it has one metric, and the `replay` of the results */
    char metrics[PROFILER_METRICS_MAX][METRIC_NAME_SIZE];
    _Atomic double sums[PROFILER_METRICS_MAX];
    atomic_uint contexts_begun, contexts_ended;
    atomic_uint contexts_counting; /* those that have the counters now */
};

struct shared_results {
    unsigned version;
    atomic_bool is_hooked;
    struct shared_failure failure; /* of all devices */
    struct shared_device devices[CUDA_DEVICES_MAX];
    struct replay replay; /* `pass_count` is 0 if no device has it */
};
