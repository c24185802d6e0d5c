/* papi_hardware_avail: the machine's devices. */
#include "tools/tools.h"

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

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "\nPrints the machine's CPUs, and how many GPUs it has.\n");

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
    fputs("\n" RULE, stdout);
    return tool_end();
}
