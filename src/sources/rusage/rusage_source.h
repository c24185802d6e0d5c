/* The kernel's own accounting (getrusage, procfs, cgroup files), which needs no permission. It has
 * a few events of its own, and stands in for software events where perf_event_open is closed. */
#pragma once

#include "sources/source.h"

extern const struct source rusage_source;
