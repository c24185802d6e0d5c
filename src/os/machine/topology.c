#include "os/machine/topology.h"

#include <dlfcn.h>
#include <stddef.h>

#include "base/guest/loader.h"
#include "base/util.h"

enum {
    /* A job's cpuset does not change what the machine has. */
    INCLUDE_DISALLOWED = 1 << 0,
    EXCLUDE_COMPONENT = 1 << 0,
    KEEP_ALL = 0
};

static struct {
    int (*init)(struct hwloc **handle);
    int (*set_flags)(struct hwloc *handle, unsigned long flags);
    int (*set_components)(struct hwloc *handle, unsigned long flags, const char *name);
    int (*filter_instruction_caches)(struct hwloc *handle, int filter);
    int (*load)(struct hwloc *handle);
    int (*is_this_system)(struct hwloc *handle);
    void (*destroy)(struct hwloc *handle);
    struct machine_part *(*get_part)(struct hwloc *handle, int depth, unsigned index);
    int (*list_bitmap)(char **text, const struct bitmap *bitmap);
} hwloc;

static const struct library_function functions[] = {
    { "hwloc_topology_init", &hwloc.init },
    { "hwloc_topology_set_flags", &hwloc.set_flags },
    { "hwloc_topology_set_components", &hwloc.set_components },
    { "hwloc_topology_set_icache_types_filter", &hwloc.filter_instruction_caches },
    { "hwloc_topology_load", &hwloc.load },
    { "hwloc_topology_is_thissystem", &hwloc.is_this_system },
    { "hwloc_topology_destroy", &hwloc.destroy },
    { "hwloc_get_obj_by_depth", &hwloc.get_part },
    { "hwloc_bitmap_list_asprintf", &hwloc.list_bitmap },
};

static struct library library = { "libhwloc.so.15", functions, LENGTH(functions) };

bool topology_is_in_process(void)
{
    return dlopen(library.soname, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void count_parts(struct topology *topology, const struct machine_part *first)
{
    for (const struct machine_part *part = first; part; part = part->next_sibling) {
        if (part->type < PART_TYPE_COUNT)
            topology->counts[part->type]++;
        count_parts(topology, part->first_memory_child);
        count_parts(topology, part->first_child);
    }
}

const char *topology_load(struct topology *topology)
{
    *topology = (struct topology){ 0 };
    if (!library_load(&library))
        return library.reason;
    if (hwloc.init(&topology->handle) < 0)
        return "hwloc ran out of memory";
    hwloc.filter_instruction_caches(topology->handle, KEEP_ALL);
    hwloc.set_flags(topology->handle, INCLUDE_DISALLOWED);
    /* This component would move the thread from CPU to CPU. Other architectures do not have it. */
    hwloc.set_components(topology->handle, EXCLUDE_COMPONENT, "x86");
    if (hwloc.load(topology->handle) < 0) {
        topology_free(topology);
        return "hwloc cannot read this machine's description";
    }
    topology->root = hwloc.get_part(topology->handle, 0, 0);
    topology->is_this_machine = hwloc.is_this_system(topology->handle);
    count_parts(topology, topology->root);
    return NULL;
}

void topology_free(struct topology *topology)
{
    hwloc.destroy(topology->handle);
}

char *topology_list_cpus(const struct machine_part *part)
{
    char *text;

    return hwloc.list_bitmap(&text, part->cpus) < 0 ? NULL : text;
}
