#include "compat/papi/machine/gpu_devices.h"

#include <limits.h>
#include <stdio.h>

#include "compat/papi/errors.h"
#include "compat/papi/state.h"
#include "os/files.h"
#include "vendor/nvidia/driver.h"

#if TALLY_PAPI_ABI >= 700

enum {
    DEVICES_MAX = 64,
    NAME_SIZE = 128
};

static int fail_other_attribute(PAPI_dev_attr_e attribute)
{
    return papi_fail(PAPI_ENOSUPP, "%d is no attribute of this type of device", attribute);
}

/* ---- NVIDIA's, from the driver ---- */

static const char *count_nvidia(int *count)
{
    papi_lock(PAPI_LOCK_INFO);

    const char *failure = driver_load();
    papi_unlock(PAPI_LOCK_INFO);
    *count = 0;
    if (!failure)
        failure = driver_start(count);
    *count = *count < DEVICES_MAX ? *count : DEVICES_MAX;
    return failure;
}

/* The driver's numbers for them. */
static const int cuda_attributes[] = {
    [PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE] = 10,      [PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_BLK] = 8,
    [PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_SM] = 81,     [PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_X] = 2,
    [PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Y] = 3,       [PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Z] = 4,
    [PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_X] = 5,       [PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Y] = 6,
    [PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Z] = 7,       [PAPI_DEV_ATTR__CUDA_UINT_THR_PER_BLK] = 1,
    [PAPI_DEV_ATTR__CUDA_UINT_SM_COUNT] = 16,       [PAPI_DEV_ATTR__CUDA_UINT_MULTI_KERNEL] = 31,
    [PAPI_DEV_ATTR__CUDA_UINT_MAP_HOST_MEM] = 19,   [PAPI_DEV_ATTR__CUDA_UINT_MEMCPY_OVERLAP] = 15,
    [PAPI_DEV_ATTR__CUDA_UINT_UNIFIED_ADDR] = 41,   [PAPI_DEV_ATTR__CUDA_UINT_MANAGED_MEM] = 83,
    [PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MAJOR] = 75, [PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MINOR] = 76,
    [PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM] = 106,
};

static int get_nvidia(int ordinal, PAPI_dev_attr_e attribute, void *value)
{
    static char names[DEVICES_MAX][NAME_SIZE];
    int device = 0;
    int result = cuda.get_device(&device, ordinal);

    if (attribute < PAPI_DEV_ATTR__CUDA_ULONG_UID || attribute >= LENGTH(cuda_attributes))
        return fail_other_attribute(attribute);
    if (result == CUDA_OK && attribute == PAPI_DEV_ATTR__CUDA_ULONG_UID) {
        *(unsigned long *)value = (unsigned long)device;
    } else if (result == CUDA_OK && attribute == PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME) {
        papi_lock(PAPI_LOCK_INFO);
        if (!names[ordinal][0])
            result = cuda.get_name(names[ordinal], NAME_SIZE, device);
        papi_unlock(PAPI_LOCK_INFO);
        *(const char **)value = names[ordinal];
    } else if (result == CUDA_OK) {
        result = cuda.get_attribute(value, cuda_attributes[attribute], device);
    }
    return result == CUDA_OK ? PAPI_OK : papi_fail(PAPI_ENOSUPP, "%s", driver_describe(result));
}

const struct gpu_maker nvidia_gpus = { count_nvidia, get_nvidia };

/* ---- AMD's, from the kernel ---- */

#define KFD_NODE "/sys/class/kfd/kfd/topology/nodes/%d"

static uint64_t property(int node, const char *name)
{
    uint64_t value;

    sys_read_number(&value, name, KFD_NODE "/properties", node);
    return value;
}

/* The CPUs are nodes too. Counts the GPUs before number `device`, and finds that one. */
static int find_node(int *node, int device)
{
    int count = 0;

    for (*node = 0; sys_exists(KFD_NODE, *node); ++*node)
        if (property(*node, "simd_count") > 0 && count++ == device)
            return device;
    return count;
}

static const char *count_amd(int *count)
{
    int node;

    *count = find_node(&node, DEVICES_MAX);
    return *count ? NULL : "the kernel shows no GPU of AMD's in /sys/class/kfd";
}

/* The limits of work-groups and grids are those of ROCm's runtime, and the same for every GPU. */
static long long amd_number(int node, PAPI_dev_attr_e attribute)
{
    long long simds = (long long)property(node, "simd_per_cu");
    long long version = (long long)property(node, "gfx_target_version");

    switch (attribute) {
    case PAPI_DEV_ATTR__ROCM_UINT_WAVEFRONT_SIZE:
        return (long long)property(node, "wave_front_size");
    case PAPI_DEV_ATTR__ROCM_UINT_WORKGROUP_SIZE:
    case PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_X ... PAPI_DEV_ATTR__ROCM_UINT_WG_DIM_Z:
        return 1024;
    case PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_X ... PAPI_DEV_ATTR__ROCM_UINT_GRD_DIM_Z:
        return UINT_MAX;
    case PAPI_DEV_ATTR__ROCM_UINT_WAVE_PER_CU:
        return simds * (long long)property(node, "max_waves_per_simd");
    case PAPI_DEV_ATTR__ROCM_UINT_SHM_PER_WG:
        return 1024 * (long long)property(node, "lds_size_in_kb");
    case PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT:
        return simds ? (long long)property(node, "simd_count") / simds : -1;
    case PAPI_DEV_ATTR__ROCM_UINT_SIMD_PER_CU:
        return simds;
    case PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MAJOR:
        return version / 10000;
    case PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MINOR:
        return version / 100 % 100;
    default:
        return -1;
    }
}

static int get_amd(int device, PAPI_dev_attr_e attribute, void *value)
{
    static char names[DEVICES_MAX][NAME_SIZE];
    int node;

    find_node(&node, device);
    if (attribute == PAPI_DEV_ATTR__ROCM_ULONG_UID) {
        *(unsigned long *)value = property(node, "unique_id");
    } else if (attribute == PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME) {
        unsigned version = (unsigned)property(node, "gfx_target_version");

        papi_lock(PAPI_LOCK_INFO);
        if (!names[device][0])
            snprintf(names[device], NAME_SIZE, "gfx%u%x%x", version / 10000, version / 100 % 100,
                     version % 100);
        papi_unlock(PAPI_LOCK_INFO);
        *(const char **)value = names[device];
    } else if (amd_number(node, attribute) >= 0) {
        *(unsigned *)value = (unsigned)amd_number(node, attribute);
    } else {
        return fail_other_attribute(attribute);
    }
    return PAPI_OK;
}

const struct gpu_maker amd_gpus = { count_amd, get_amd };

#endif
