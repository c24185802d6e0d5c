/* How the code that builds an event finds the events that it is made of. */
#pragma once

#include "sources/source.h"

/* As tally_event_find(), with the catalog's lock held. The error text is the bare reason. */
typedef int event_lookup(const struct tally_event **event, const char *name);
