/* What PAPI reports of the machine. */
#pragma once

/* The rate at which timers turn time into cycles. Takes no lock. */
int hardware_cycle_mhz(void);
