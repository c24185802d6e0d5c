/* Every event that has been looked up, by its name as typed. The catalog only grows. */
#pragma once

#include "sources/source.h"

/* tally_event_find() for callers that hold LOCK_CATALOG. The error text is the bare reason. */
int catalog_find_locked(const struct tally_event **event, const char *name);
