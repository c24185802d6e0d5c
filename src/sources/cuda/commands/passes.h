/* Carries the counters of a metric that needs several passes from one set to the next. Each pass
 * is a set of its own, around one run of a command. */
#pragma once

#include "sources/cuda/meters.h"

/* Before the run. If the earlier passes are not whole, the device's failure says why. */
void passes_load(struct shared_results *results, const struct cuda_metric *metric);

/* After the run. `loss` is why it has counted nothing, or NULL. */
void passes_save(const struct shared_results *results, const struct cuda_metric *metric,
                 const char *loss);
