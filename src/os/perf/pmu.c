#include "os/perf/pmu.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text/text.h"
#include "os/files.h"

bool pmu_is_core(const char *name)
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
    pmu->is_core = pmu_is_core(name);
    pmu->is_shared = !pmu->is_core && sys_exists(PMU_FOLDER "/%s/cpumask", name);
    return 0;
}

size_t pmu_family_length(const char *name)
{
    const char *last = strrchr(name, '_');
    bool is_box = last && last[1] && last[1 + strspn(last + 1, "0123456789")] == '\0';

    return is_box ? (size_t)(last - name) : strlen(name);
}

static bool belongs_to(const char *pmu, const char *family)
{
    const char *shortened = text_after(pmu, "uncore_");

    /* Arm names the PMU after the core. "cpu" means the same everywhere. */
    if (text_same(family, "cpu"))
        return pmu_is_core(pmu);
    if (shortened && !text_after(family, "uncore_"))
        pmu = shortened;

    const char *rest = text_after(pmu, family);
    return rest && (!*rest || rest == pmu + pmu_family_length(pmu));
}

int pmu_find_all(struct pmu_list *list, const char *name)
{
    struct name_list all;
    int result = sys_list(&all, PMU_FOLDER);
    const char *exact = result == 0 ? name_list_find(&all, name) : NULL;

    *list = (struct pmu_list){ 0 };
    for (size_t i = 0; i < all.count && result == 0; i++) {
        if (exact ? all.names[i] != exact : !belongs_to(all.names[i], name))
            continue;
        if (!ARRAY_MAKE_ROOM(list->items, list->count))
            result = -ENOMEM;
        else
            result = describe(&list->items[list->count++], all.names[i]);
    }
    name_list_free(&all);
    if (result < 0) {
        free(list->items);
        *list = (struct pmu_list){ 0 };
    }
    return result == 0 && list->count == 0 ? -ENOENT : result;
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
        kinds += pmu_is_core(all.names[i]);
    name_list_free(&all);
    known = kinds;
    return kinds;
}

bool pmu_has_shared(void)
{
    struct name_list pmus;
    bool has_shared = false;

    sys_list(&pmus, PMU_FOLDER);
    for (size_t i = 0; i < pmus.count && !has_shared; i++)
        has_shared =
            !pmu_is_core(pmus.names[i]) && sys_exists(PMU_FOLDER "/%s/cpumask", pmus.names[i]);
    name_list_free(&pmus);
    return has_shared;
}
