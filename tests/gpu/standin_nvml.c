/* Stands in for libnvidia-ml.so.1. Device 1 falls off the bus once the file "gpu-lost" exists. */
#include <time.h>
#include <unistd.h>

#include "standin.h"
#include "vendor/nvidia/nvml_abi.h"

#pragma GCC visibility push(default)
NVML_CALLS(DECLARE)
#pragma GCC visibility pop

static struct nvml_device {
    unsigned limit;
    unsigned long long energy;
} devices[2] = { { 700000, 1ULL << 40 }, { 300000, 0 } };

static int give(const struct nvml_device *device, unsigned *place, unsigned value)
{
    *place = value + (unsigned)(device - devices);
    return device == &devices[1] && access("gpu-lost", F_OK) == 0 ? NVML_LOST : NVML_OK;
}

int nvmlInit_v2(void)
{
    return has_fault("stub") ? NVML_NO_DRIVER : NVML_OK;
}

const char *nvmlErrorString(int result)
{
    return result ? "the stand-in has failed" : "no error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = has_fault("no-device") ? 0 : 2;
    return NVML_OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct nvml_device **device)
{
    *device = &devices[index];
    return NVML_OK;
}

int nvmlDeviceGetName(struct nvml_device *device, char *name, unsigned size)
{
    (void)device;
    snprintf(name, size, "NVIDIA H100 80GB HBM3");
    return NVML_OK;
}

int nvmlDeviceGetPowerUsage(struct nvml_device *device, unsigned *power)
{
    return give(device, power, 71000);
}

/* As on an idle H100: 12.6 J at once, every 100 ms. */
int nvmlDeviceGetTotalEnergyConsumption(struct nvml_device *device, unsigned long long *energy)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);

    unsigned long long steps = now.tv_sec * 10ULL + now.tv_nsec / 100000000;
    *energy = device->energy + steps * 12600;
    return NVML_OK;
}

int nvmlDeviceGetPowerManagementLimit(struct nvml_device *device, unsigned *limit)
{
    *limit = device->limit;
    return NVML_OK;
}

int nvmlDeviceSetPowerManagementLimit(struct nvml_device *device, unsigned limit)
{
    if (limit < 200000)
        return NVML_BAD_ARGUMENT;
    device->limit = limit;
    return NVML_OK;
}

int nvmlDeviceGetPowerManagementLimitConstraints(struct nvml_device *device, unsigned *lowest,
                                                 unsigned *highest)
{
    *lowest = 200000;
    return give(device, highest, 700000);
}

int nvmlDeviceGetClockInfo(struct nvml_device *device, int clock, unsigned *rate)
{
    return give(device, rate, 1000 + 100 * (unsigned)clock);
}

int nvmlDeviceGetMaxClockInfo(struct nvml_device *device, int clock, unsigned *rate)
{
    return give(device, rate, 2000 + 100 * (unsigned)clock);
}

int nvmlDeviceGetTemperature(struct nvml_device *device, int sensor, unsigned *degrees)
{
    return give(device, degrees, 40 + (unsigned)sensor);
}

int nvmlDeviceGetFanSpeed(struct nvml_device *device, unsigned *speed)
{
    give(device, speed, 0);
    return NVML_UNSUPPORTED;
}

int nvmlDeviceGetPerformanceState(struct nvml_device *device, unsigned *state)
{
    return give(device, state, 2);
}

int nvmlDeviceGetUtilizationRates(struct nvml_device *device, struct nvml_rates *rates)
{
    rates->memory = 30;
    return give(device, &rates->gpu, 90);
}

int nvmlDeviceGetMemoryInfo(struct nvml_device *device, struct nvml_memory *memory)
{
    (void)device;
    *memory = (struct nvml_memory){ 80ULL << 30, 70ULL << 30, 10ULL << 30 };
    return NVML_OK;
}

/* Like many boards, device 1 has no sensor of its memory's power, and no error correction. */
int nvmlDeviceGetFieldValues(struct nvml_device *device, int count, struct nvml_field *field)
{
    REQUIRE(count == 1);
    field->type = NVML_IS_UNSIGNED;
    field->value.widest = ~0ULL;
    field->result = give(device, &field->value.number, 1000 * field->id + 10 * field->scope);
    if (device == &devices[1] && field->scope == NVML_OF_MEMORY)
        field->result = NVML_UNSUPPORTED;
    return NVML_OK;
}

int nvmlDeviceGetDetailedEccErrors(struct nvml_device *device, int bits, int period,
                                   struct nvml_errors *errors)
{
    unsigned base = 100 * (unsigned)period + 10 * (unsigned)bits;

    *errors = (struct nvml_errors){ base + 1, base + 2, base + 3, base + 4 };
    return device == &devices[1] ? NVML_UNSUPPORTED : NVML_OK;
}

int nvmlDeviceGetTotalEccErrors(struct nvml_device *device, int bits, int period,
                                unsigned long long *total)
{
    *total = 400 * (unsigned)period + 40 * (unsigned)bits + 10;
    return device == &devices[1] ? NVML_UNSUPPORTED : NVML_OK;
}
