/* The sysdetect component's calls: which devices the machine has. */
#include <string.h>

#include "base/guest/guest.h"
#include "compat/papi/errors.h"
#include "compat/papi/machine/gpu_devices.h"
#include "compat/papi/state.h"
#include "os/files.h"
#include "os/machine/cpus.h"

#if TALLY_PAPI_ABI >= 700

#define NODE_FOLDER "/sys/devices/system/node/node%d"

static struct device_type {
    PAPI_dev_type_id_e id;
    const char *vendor;
    const struct gpu_maker *gpus;
} types[] = {
    { PAPI_DEV_TYPE_ID__CPU, NULL, NULL },
    { PAPI_DEV_TYPE_ID__CUDA, "NVIDIA", &nvidia_gpus },
    { PAPI_DEV_TYPE_ID__ROCM, "AMD/ATI", &amd_gpus },
};

int PAPI_enum_dev_type(int wanted, void **type)
{
    static _Thread_local size_t next;

    REQUIRE_INIT();
    if (!type)
        return papi_fail_null("the place for the handle");
    if (wanted == PAPI_DEV_TYPE_ENUM__FIRST) {
        next = 0;
        *type = &types[0];
        return PAPI_OK;
    }
    while (next < LENGTH(types)) {
        struct device_type *candidate = &types[next++];

        if (wanted >> candidate->id & 1) {
            *type = candidate;
            return PAPI_OK;
        }
    }
    next = 0;
    return PAPI_EINVAL;
}

static int check_query(const void *type, const void *value)
{
    REQUIRE_INIT();
    if (!value)
        return papi_fail(PAPI_EINVAL, "the place for the attribute is NULL");
    for (size_t i = 0; i < LENGTH(types); i++)
        if (type == &types[i])
            return PAPI_get_hardware_info() ? PAPI_OK : PAPI_ESYS;
    return papi_fail(PAPI_EINVAL, "the handle is not from PAPI_enum_dev_type");
}

/* Returns the status. */
static const char *count_devices(int *count, const struct device_type *type)
{
    *count = 1;

    const char *failure = type->gpus ? type->gpus->count(count) : NULL;
    return failure ? failure : "Device Initialized";
}

int PAPI_get_dev_type_attr(void *handle, PAPI_dev_type_attr_e attribute, void *value)
{
    GUEST_CALL;
    const struct device_type *type = handle;
    int result = check_query(handle, value);

    if (result < 0)
        return result;

    const PAPI_hw_info_t *cpu = PAPI_get_hardware_info();
    switch (attribute) {
    case PAPI_DEV_TYPE_ATTR__INT_PAPI_ID:
        *(int *)value = (int)type->id;
        return PAPI_OK;
    case PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID:
        *(int *)value = type->gpus ? 0 : cpu->vendor;
        return PAPI_OK;
    case PAPI_DEV_TYPE_ATTR__CHAR_NAME:
        *(const char **)value = type->gpus ? type->vendor : cpu->vendor_string;
        return PAPI_OK;
    case PAPI_DEV_TYPE_ATTR__INT_COUNT:
        count_devices(value, type);
        return PAPI_OK;
    case PAPI_DEV_TYPE_ATTR__CHAR_STATUS:
        *(const char **)value = count_devices(&(int){ 0 }, type);
        return PAPI_OK;
    default:
        return papi_fail(PAPI_ENOSUPP, "%d is no attribute of a type of device", attribute);
    }
}

/* The attributes come in four runs of four: L1 instruction, L1 data, L2 and L3. */
static int cache_attribute(const PAPI_mh_info_t *memory, PAPI_dev_attr_e attribute)
{
    unsigned number = attribute - PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE;
    unsigned which = number % 4;
    const PAPI_mh_level_t *level = &memory->level[which ? which - 1 : 0];

    for (int i = 0; i < PAPI_MH_MAX_LEVELS; i++) {
        const PAPI_mh_cache_info_t *cache = &level->cache[i];
        int values[] = { cache->size, cache->line_size, cache->num_lines, cache->associativity };

        if (cache->type & (which == 0 ? PAPI_MH_TYPE_INST : PAPI_MH_TYPE_DATA))
            return values[number / 4];
    }
    return 0;
}

/* A kernel without NUMA has no nodes in sysfs, and counts as one. */
static bool has_nodes(void)
{
    return sys_exists("/sys/devices/system/node");
}

static int node_of_cpu(int cpu)
{
    enum {
        NODES_MAX = 1024
    };

    if (cpu < 0 || !sys_exists("/sys/devices/system/cpu/cpu%d", cpu))
        return PAPI_EINVAL;
    for (int node = 0; node < NODES_MAX && has_nodes(); node++)
        if (sys_exists("/sys/devices/system/cpu/cpu%d/node%d", cpu, node))
            return node;
    return 0;
}

static int cpus_of_node(int node, const PAPI_hw_info_t *cpu)
{
    char text[CPU_LIST_TEXT_MAX];
    struct int_list cpus;

    if (sys_read(text, sizeof text, NODE_FOLDER "/cpulist", node) < 0)
        return node == 0 ? cpu->totalcpus : PAPI_EINVAL;
    cpus_parse(&cpus, text);

    int count = (int)cpus.count;
    int_list_free(&cpus);
    return count;
}

static int mib_of_node(int node)
{
    char key[32];
    uint64_t kib;

    snprintf(key, sizeof key, "Node %d MemTotal", node);
    if (sys_read_number(&kib, key, NODE_FOLDER "/meminfo", node) < 0 &&
        (node != 0 || sys_read_number(&kib, "MemTotal", "/proc/meminfo") < 0))
        return PAPI_EINVAL;
    return (int)(kib / 1024);
}

/* `device` is a CPU or a node for the last three. */
static int cpu_attribute(const PAPI_hw_info_t *cpu, int device, PAPI_dev_attr_e attribute)
{
    switch (attribute) {
    case PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT:
        return cpu->sockets;
    case PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT:
        return cpu->nnodes;
    case PAPI_DEV_ATTR__CPU_UINT_CORE_COUNT:
        return cpu->cores;
    case PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT:
        return cpu->totalcpus;
    case PAPI_DEV_ATTR__CPU_UINT_FAMILY:
        return cpu->cpuid_family;
    case PAPI_DEV_ATTR__CPU_UINT_MODEL:
        return cpu->cpuid_model;
    case PAPI_DEV_ATTR__CPU_UINT_STEPPING:
        return cpu->cpuid_stepping;
    case PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE:
        return mib_of_node(device);
    case PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY:
        return node_of_cpu(device);
    case PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA:
        return cpus_of_node(device, cpu);
    default:
        return cache_attribute(&cpu->mem_hierarchy, attribute);
    }
}

static int gpu_attribute(const struct device_type *type, int device, PAPI_dev_attr_e attribute,
                         void *value)
{
    int count;
    const char *status = count_devices(&count, type);

    if (device < 0 || device >= count)
        return papi_fail(PAPI_EINVAL, "there is no GPU %d%s%s", device, count ? "" : ": ",
                         count ? "" : status);
    return type->gpus->get(device, attribute, value);
}

int PAPI_get_dev_attr(void *handle, int device, PAPI_dev_attr_e attribute, void *value)
{
    GUEST_CALL;
    int result = check_query(handle, value);

    if (result < 0)
        return result;
    if (handle != &types[0])
        return gpu_attribute(handle, device, attribute, value);
    if ((unsigned)attribute > PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA)
        return papi_fail(PAPI_ENOSUPP, "%d is no attribute of a CPU", attribute);
    if (attribute == PAPI_DEV_ATTR__CPU_CHAR_NAME) {
        *(const char **)value = PAPI_get_hardware_info()->model_string;
        return PAPI_OK;
    }
    result = cpu_attribute(PAPI_get_hardware_info(), device, attribute);
    if (result < 0)
        return papi_fail(PAPI_EINVAL, "there is no CPU or node %d", device);
    *(unsigned *)value = (unsigned)result;
    return PAPI_OK;
}

#endif
