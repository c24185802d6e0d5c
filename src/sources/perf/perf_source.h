/* Events that perf_event_open(2) counts. */
#pragma once

#include "sources/source.h"

extern const struct source perf_source;
