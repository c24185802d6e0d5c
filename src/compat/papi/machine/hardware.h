/* What PAPI reports of the machine. */
#pragma once

#include <papi.h>

/* Fills in the make, the model and the clock rates, which need no hwloc. */
void hardware_identify(PAPI_hw_info_t *info);

/* The rate at which timers turn time into cycles. Takes no lock. */
int hardware_cycle_mhz(void);
