/* NVIDIA's driver, loaded on first need. One thread at a time may be in these functions. */
#pragma once

#include "gpu/cuda_abi.h"

extern struct cuda_calls cuda;

/* These return NULL, or why they failed. The second also starts the driver, and needs a device. */
const char *driver_load(void);
const char *driver_start(int *device_count);

const char *driver_describe(int result);
