/* amdgpu's binary file gpu_metrics, whose layouts are in the kernel's kgd_pp_interface.h. */
#pragma once

#include <stdint.h>

/* Reads the energy used so far, in units of 2^-16 J. Allocates nothing. Returns 0 or a negative
 * errno value: -ENODATA if the version is unknown, or the firmware gives no energy. */
int gpu_metrics_read_energy(uint64_t *energy, const char *path);
