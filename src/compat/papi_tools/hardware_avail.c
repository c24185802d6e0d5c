/* papi_hardware_avail: the machine's devices. */
#include "compat/papi_tools/tools.h"

#define LABEL "%-38s: "

enum {
    IDS_MAX = 8192
};

static void *cpu_type;

/* -1 if there is no such CPU or node. */
static int attribute(int id, PAPI_dev_attr_e which)
{
    unsigned value;

    return PAPI_get_dev_attr(cpu_type, id, which, &value) == PAPI_OK ? (int)value : -1;
}

static void print_summary(void)
{
    printf("\nDevice Summary %.65s\nVendor           DevCount \n", RULE);
    for (void *type; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type) == PAPI_OK;) {
        const char *vendor;
        const char *status;
        int count;

        tool_check(PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__CHAR_NAME, &vendor), "a name");
        tool_check(PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__INT_COUNT, &count), vendor);
        tool_check(PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__CHAR_STATUS, &status), vendor);
        printf("%-18s (%d)\n \\-> Status: %s\n\n", vendor, count, status);
    }
}

static void print_caches(void)
{
    static const char *const names[] = { "L1i Cache", "L1d Cache", "L2 Cache", "L3 Cache" };

    for (unsigned i = 0; i < LENGTH(names); i++) {
        int size = attribute(0, PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE + i);

        if (size > 0)
            printf(LABEL "Size/LineSize/Lines/Assoc %dKB/%dB/%d/%d\n", names[i], size / 1024,
                   attribute(0, PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_SIZE + i),
                   attribute(0, PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_COUNT + i),
                   attribute(0, PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_ASSOC + i));
    }
}

/* Neither nodes nor CPUs need be numbered without gaps. */
static void print_nodes(const PAPI_hw_info_t *cpu)
{
    for (int node = 0, found = 0; node < IDS_MAX && found < cpu->nnodes; node++) {
        int cpus_left = attribute(node, PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA);
        char label[64];

        if (cpus_left < 0)
            continue;
        found++;
        snprintf(label, sizeof label, "Numa Node %d Memory", node);
        printf(LABEL "%dMB\n", label, attribute(node, PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE));
        snprintf(label, sizeof label, "Numa Node %d Threads", node);
        printf(LABEL, label);
        for (int id = 0; id < IDS_MAX && cpus_left > 0; id++) {
            if (attribute(id, PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY) == node) {
                printf("%d ", id);
                cpus_left--;
            }
        }
        putchar('\n');
    }
}

static void print_gpu(void *type, int device, PAPI_dev_attr_e name_attribute)
{
    static const char *const labels[] = {
        [PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE] = "Warp size",
        [PAPI_DEV_ATTR__CUDA_UINT_THR_PER_BLK] = "Max threads per block",
        [PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM] = "Max blocks per multiprocessor",
        [PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_BLK] = "Max shared memory per block",
        [PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_SM] = "Max shared memory per multiprocessor",
        [PAPI_DEV_ATTR__CUDA_UINT_SM_COUNT] = "Multiprocessor count",
        [PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MAJOR] = "Compute capability, major",
        [PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MINOR] = "Compute capability, minor",
        [PAPI_DEV_ATTR__ROCM_UINT_WAVEFRONT_SIZE] = "Wavefront size",
        [PAPI_DEV_ATTR__ROCM_UINT_WORKGROUP_SIZE] = "Max threads per workgroup",
        [PAPI_DEV_ATTR__ROCM_UINT_WAVE_PER_CU] = "Max waves per compute unit",
        [PAPI_DEV_ATTR__ROCM_UINT_SHM_PER_WG] = "Max shared memory per workgroup",
        [PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT] = "Compute unit count",
        [PAPI_DEV_ATTR__ROCM_UINT_SIMD_PER_CU] = "SIMD per compute unit",
    };
    const char *name;
    unsigned value;

    tool_check(PAPI_get_dev_attr(type, device, name_attribute, &name), "a GPU's name");
    printf("\n" LABEL "%d\n" LABEL "%s\n", "Id", device, "Name", name);
    for (size_t i = 0; i < LENGTH(labels); i++)
        if (labels[i] && PAPI_get_dev_attr(type, device, (PAPI_dev_attr_e)i, &value) == PAPI_OK)
            printf(LABEL "%u\n", labels[i], value);
}

static void print_gpus(void)
{
    for (void *type; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type) == PAPI_OK;) {
        int id;
        int count;

        tool_check(PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__INT_PAPI_ID, &id), "a type");
        tool_check(PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__INT_COUNT, &count), "a type");
        for (int device = 0; type != cpu_type && device < count; device++)
            print_gpu(type, device,
                      id == PAPI_DEV_TYPE_ID__CUDA ? PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME
                                                   : PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME);
    }
}

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "\nPrints the machine's CPUs and GPUs.\n");

    const PAPI_hw_info_t *cpu = tool_hardware();
    tool_check(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__FIRST, &cpu_type), "PAPI_enum_dev_type");
    print_summary();
    printf("\nDevice Information %.61s\n", RULE);
    printf(LABEL "%s (%d,%#x)\n", "Vendor", cpu->vendor_string, cpu->vendor, cpu->vendor);
    printf(LABEL "0\n" LABEL "%s\n", "Id", "Name", cpu->model_string);
    printf(LABEL "Family/Model/Stepping %d/%d/%d 0x%02x/0x%02x/0x%02x\n", "CPUID",
           cpu->cpuid_family, cpu->cpuid_model, cpu->cpuid_stepping, cpu->cpuid_family,
           cpu->cpuid_model, cpu->cpuid_stepping);
    printf(LABEL "%d\n", "Sockets", cpu->sockets);
    printf(LABEL "%d\n", "Numa regions", cpu->nnodes);
    printf(LABEL "%d\n", "Cores per socket", cpu->cores);
    printf(LABEL "%d\n", "Cores per NUMA region", cpu->ncpu);
    printf(LABEL "%d\n", "SMT threads per core", cpu->threads);
    print_caches();
    print_nodes(cpu);
    print_gpus();
    fputs("\n" RULE, stdout);
    return tool_end();
}
