/* All CPUs that share a PMU would count the same thing. So the kernel's cpumask names one CPU of
 * each such set, which is called its reader here. */
#pragma once

#include "sources/perf/spec.h"

/* The CPUs to open a box's event on, for the `wanted` CPUs, or for all if there are none. */
int readers_choose(struct int_list *chosen, const struct perf_spec *box,
                   const struct int_list *wanted);
