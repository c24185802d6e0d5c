#include "os/pmu.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "os/files.h"

static bool is_core(const char *name)
{
    /* Servers have a hundred other PMUs, so look into the likely ones only. */
    static const char *const prefixes[] = { "cpu_", "arm", "apple" };

    if (strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0)
        return true;
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_after(name, prefixes[i]))
            return sys_exists(PMU_FOLDER "/%s/cpus", name);
    return false;
}

static int describe(struct pmu *pmu, const char *name)
{
    char text[32];
    uint64_t type;
    int result = sys_read(text, sizeof text, PMU_FOLDER "/%s/type", name);

    if (result < 0)
        return result;
    if (!text_to_u64(text, &type))
        return -ENOENT;
    text_copy(pmu->name, sizeof pmu->name, name);
    pmu->type = (uint32_t)type;
    pmu->is_core = is_core(name);
    pmu->is_shared = !pmu->is_core && sys_exists(PMU_FOLDER "/%s/cpumask", name);
    return 0;
}

int pmu_find(struct pmu *pmu, const char *name)
{
    struct name_list all;
    int result = sys_list(&all, PMU_FOLDER);

    if (result < 0)
        return result;

    const char *found = name_list_find(&all, name);
    /* Arm names the PMU after the core. "cpu" means the same everywhere. */
    if (!found && text_same(name, "cpu") && pmu_count_core_kinds() == 1)
        for (size_t i = 0; i < all.count; i++)
            if (is_core(all.names[i]))
                found = all.names[i];
    result = found ? describe(pmu, found) : -ENOENT;
    name_list_free(&all);
    return result;
}

int pmu_find_type(struct pmu *pmu, uint32_t type)
{
    struct name_list all;
    int result = sys_list(&all, PMU_FOLDER);

    if (result < 0)
        return result;
    result = -ENOENT;
    for (size_t i = 0; i < all.count && result != 0 && !sys_ran_out(result); i++) {
        result = describe(pmu, all.names[i]);
        if (result == 0 && pmu->type != type)
            result = -ENOENT;
    }
    name_list_free(&all);
    return result;
}

int pmu_count_core_kinds(void)
{
    static atomic_int known = -1;
    struct name_list all;

    if (known >= 0)
        return known;

    int result = sys_list(&all, PMU_FOLDER);
    if (sys_ran_out(result))
        return result;

    int kinds = 0;
    for (size_t i = 0; i < all.count; i++)
        kinds += is_core(all.names[i]);
    name_list_free(&all);
    known = kinds;
    return kinds;
}
