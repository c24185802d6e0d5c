/* Finds control groups. */
#pragma once

#include <stddef.h>

/* Stores the folder of a cgroup, given as a folder or as a path below the mount that has the
 * perf_event controller. Returns 0 or a negative errno value. */
int cgroup_find(char *folder, size_t size, const char *name);
