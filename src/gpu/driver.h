/* NVIDIA's driver, loaded on first need. */
#pragma once

#include "gpu/cuda_abi.h"

extern struct cuda_calls cuda;

/* These return NULL, or why they failed. One thread at a time may load it. */
const char *driver_load(void);

/* For a driver that is loaded. It needs a device. */
const char *driver_start(int *device_count);

const char *driver_describe(int result);
