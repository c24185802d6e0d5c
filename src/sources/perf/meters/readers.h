/* Every CPU that shares a PMU would count the same thing, so the kernel names one of each group of
 * them, a reader. */
#pragma once

#include "sources/perf/spec.h"

/* The CPUs to open a box's event on, for the `wanted` CPUs, or for all if there are none. */
int readers_choose(struct int_list *chosen, const struct perf_spec *box,
                   const struct int_list *wanted);
