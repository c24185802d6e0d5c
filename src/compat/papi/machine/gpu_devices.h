/* What the sysdetect component tells of GPUs. */
#pragma once

#include <papi.h>

#if TALLY_PAPI_ABI >= 700

struct gpu_maker {
    /* Gives the number of devices, and NULL or why there are none. */
    const char *(*count)(int *count);

    /* For a device that exists. PAPI_OK, or an error with its sentence. */
    int (*get)(int device, PAPI_dev_attr_e attribute, void *value);
};

extern const struct gpu_maker nvidia_gpus, amd_gpus;

#endif
