/* Checks of a set's target that every source needs. They record the reason of a failure. */
#pragma once

#include <tally/tally.h>

#include "base/array.h"

/* The CPUs that the options name, or all that are online. */
int target_cpus(struct int_list *cpus, const struct tally_set_options *options);

int target_cgroup(char *folder, size_t size, const struct tally_set_options *options);

/* Explains a negative errno value that came from looking at a thread or process. */
int target_fail_task(int result, int id);
