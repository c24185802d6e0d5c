/* Histograms of the addresses at which an event overflows. */
#pragma once

#include <stdint.h>

#include <papi.h>

struct profile;

/* The profile is for free(). Returns PAPI_OK, or an error with its sentence. */
int profile_create(struct profile **made, const PAPI_sprofil_t *ranges, int range_count, int flags);

/* Safe in a signal handler. */
void profile_add(struct profile *profile, const void *address, uint64_t samples);
