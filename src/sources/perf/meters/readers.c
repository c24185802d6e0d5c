#include "sources/perf/meters/readers.h"

#include "base/error.h"
#include "os/files.h"
#include "os/machine/cpus.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

static long package_of(int cpu)
{
    return sys_read_long(-1, CPU_FOLDER "/topology/physical_package_id", cpu);
}

static size_t count_common(const struct int_list *left, const struct int_list *right)
{
    size_t count = 0;

    for (size_t i = 0; i < left->count; i++)
        count += int_list_has(right, left->items[i]);
    return count;
}

static bool is_alone_in_package(int reader, const struct int_list *readers)
{
    long package = package_of(reader);

    for (size_t i = 0; i < readers->count; i++)
        if (readers->items[i] != reader && package_of(readers->items[i]) == package)
            return false;
    return true;
}

/* sysfs does not say which CPUs a reader covers. They are those of the largest part of the topology
 * that has no other reader. */
static bool serves(int reader, const struct int_list *readers, const struct int_list *cpus)
{
    static const char *const parts[] = { "topology/die_cpus_list", "cache/index3/shared_cpu_list",
                                         "topology/cluster_cpus_list",
                                         "topology/thread_siblings_list" };
    bool is_served = int_list_has(cpus, reader);

    if (!is_served && is_alone_in_package(reader, readers)) {
        for (size_t i = 0; i < cpus->count && !is_served; i++)
            is_served = package_of(cpus->items[i]) == package_of(reader);
        return is_served;
    }
    for (size_t i = 0; i < LENGTH(parts) && !is_served; i++) {
        char text[CPU_LIST_TEXT_MAX];
        struct int_list part;

        if (sys_read(text, sizeof text, CPU_FOLDER "/%s", reader, parts[i]) < 0 ||
            cpus_parse(&part, text) < 0)
            continue;
        is_served = count_common(readers, &part) == 1 && count_common(cpus, &part) > 0;
        int_list_free(&part);
    }
    return is_served;
}

int readers_choose(struct int_list *chosen, const struct perf_spec *box,
                   const struct int_list *wanted)
{
    char text[CPU_LIST_TEXT_MAX];
    int named_cpu = box->cpu;
    struct int_list named = { &named_cpu, 1 };
    struct int_list readers = { 0 };
    int result = sys_read(text, sizeof text, PMU_FOLDER "/%s/cpumask", box->shared_pmu);

    if (result == 0)
        result = cpus_parse(&readers, text);
    if (result < 0)
        return fail_errno(-result, "cannot read the PMU's cpumask");
    for (size_t i = 0; i < readers.count && result == 0; i++) {
        int reader = readers.items[i];

        if ((wanted->count == 0 || serves(reader, &readers, wanted)) &&
            (named_cpu == ANY_CPU || serves(reader, &readers, &named)) &&
            !int_list_add(chosen, reader))
            result = fail_no_memory();
    }
    int_list_free(&readers);
    return result;
}
