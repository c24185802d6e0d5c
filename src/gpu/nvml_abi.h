/* The part of libnvidia-ml.so.1's binary interface that Tally uses. */
#pragma once

#include "base/loader.h"

enum {
    NVML_OK = 0,
    NVML_BAD_ARGUMENT = 2,
    NVML_UNSUPPORTED = 3,
    NVML_FORBIDDEN = 4,
    NVML_NO_DRIVER = 9,
    NVML_LOST = 15,
    NVML_NAME_SIZE = 96
};

struct nvml_device;

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_rates {
    unsigned gpu, memory;
};

/* Clocks are numbered: graphics, multiprocessors, memory. */
#define NVML_CALLS(CALL)                                                                           \
    CALL(int, init, nvmlInit_v2, void)                                                             \
    CALL(const char *, describe, nvmlErrorString, int)                                             \
    CALL(int, get_count, nvmlDeviceGetCount_v2, unsigned *)                                        \
    CALL(int, get_device, nvmlDeviceGetHandleByIndex_v2, unsigned, struct nvml_device **)          \
    CALL(int, get_name, nvmlDeviceGetName, struct nvml_device *, char *, unsigned)                 \
    CALL(int, get_power, nvmlDeviceGetPowerUsage, struct nvml_device *, unsigned *)                \
    CALL(int, get_energy, nvmlDeviceGetTotalEnergyConsumption, struct nvml_device *,               \
         unsigned long long *)                                                                     \
    CALL(int, get_limit, nvmlDeviceGetPowerManagementLimit, struct nvml_device *, unsigned *)      \
    CALL(int, set_limit, nvmlDeviceSetPowerManagementLimit, struct nvml_device *, unsigned)        \
    CALL(int, get_limit_range, nvmlDeviceGetPowerManagementLimitConstraints, struct nvml_device *, \
         unsigned *, unsigned *)                                                                   \
    CALL(int, get_clock, nvmlDeviceGetClockInfo, struct nvml_device *, int, unsigned *)            \
    CALL(int, get_top_clock, nvmlDeviceGetMaxClockInfo, struct nvml_device *, int, unsigned *)     \
    CALL(int, get_temperature, nvmlDeviceGetTemperature, struct nvml_device *, int, unsigned *)    \
    CALL(int, get_fan_speed, nvmlDeviceGetFanSpeed, struct nvml_device *, unsigned *)              \
    CALL(int, get_state, nvmlDeviceGetPerformanceState, struct nvml_device *, unsigned *)          \
    CALL(int, get_rates, nvmlDeviceGetUtilizationRates, struct nvml_device *, struct nvml_rates *) \
    CALL(int, get_memory, nvmlDeviceGetMemoryInfo, struct nvml_device *, struct nvml_memory *)

struct nvml_calls {
    NVML_CALLS(LIBRARY_MEMBER)
};
