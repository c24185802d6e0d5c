/* Histograms of the addresses at which an event overflows. */
#pragma once

#include <stdint.h>

struct profile;

/* Safe in a signal handler. */
void profile_add(struct profile *profile, const void *address, uint64_t samples);
