/* The sockets, cores and caches in PAPI's hardware information. */
#pragma once

#include <stdbool.h>

#include <papi.h>

/* One thread at a time. False if not even the list of CPUs can be read. */
bool layout_read(PAPI_hw_info_t *info);
