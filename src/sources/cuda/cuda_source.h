/* The hardware counters of NVIDIA's GPUs, named cuda:::METRIC:device=N. Nothing of CUDA is looked
 * for until one is named. */
#pragma once

#include "sources/source.h"

extern const struct source cuda_source;
