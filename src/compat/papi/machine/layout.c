#include "compat/papi/machine/layout.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "os/files.h"
#include "os/machine/cpus.h"
#include "os/machine/topology.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

static void add_cache(PAPI_mh_info_t *memory, const struct cache_attributes *found)
{
    static const int types[] = { [CACHE_UNIFIED] = PAPI_MH_TYPE_UNIFIED,
                                 [CACHE_DATA] = PAPI_MH_TYPE_DATA,
                                 [CACHE_INSTRUCTION] = PAPI_MH_TYPE_INST };

    if (found->level == 0 || found->level > PAPI_MAX_MEM_HIERARCHY_LEVELS)
        return;

    /* Programs assume that the first cache of a level is its data cache. */
    PAPI_mh_cache_info_t *cache = memory->level[found->level - 1].cache;
    if (cache->type != PAPI_MH_TYPE_EMPTY && found->type == CACHE_INSTRUCTION)
        cache++;
    else
        cache[1] = cache[0];
    cache->type = types[found->type];
    cache->size = (int)MIN(found->size, INT_MAX);
    cache->line_size = (int)found->line_size;
    cache->num_lines = cache->line_size ? cache->size / cache->line_size : 0;
    cache->associativity = found->ways < 0 ? cache->num_lines : found->ways;
    memory->levels = MAX(memory->levels, (int)found->level);
}

/* ---- From hwloc ---- */

static int count_nodes_with_cpus(const struct machine_part *first)
{
    int count = 0;

    /* Several nodes may serve the same CPUs, as where there is fast memory beside the slow. */
    for (const struct machine_part *part = first; part; part = part->next_sibling) {
        int below = count_nodes_with_cpus(part->first_child);

        count += below ? below : part->first_memory_child && part->first_child;
    }
    return count;
}

/* hwloc brings its plugins into the measured program, and with them dozens of libraries, NVIDIA's
 * among them. So it answers only where the program has it already, or the user has set it up. */
static bool is_hwloc_wanted(void)
{
    return secure_getenv("HWLOC_XMLFILE") || secure_getenv("HWLOC_SYNTHETIC") ||
           secure_getenv("HWLOC_FSROOT") || topology_is_in_process();
}

static bool read_from_hwloc(PAPI_hw_info_t *info)
{
    struct topology topology;

    if (topology_load(&topology))
        return false;
    info->totalcpus = (int)topology.counts[PART_CPU];
    info->sockets = (int)topology.counts[PART_PACKAGE];
    info->cores = (int)topology.counts[topology.counts[PART_CORE] ? PART_CORE : PART_CPU];
    if (info->sockets > 0)
        info->cores /= info->sockets;
    else
        info->sockets = 1;
    info->threads = 1;
    info->nnodes = (int)topology.counts[PART_NUMA_NODE];

    int node_count = count_nodes_with_cpus(topology.root);
    info->ncpu = node_count > 0 ? info->totalcpus / node_count : info->totalcpus;
    for (const struct machine_part *part = topology.root; part; part = part->first_child) {
        if (part_is_cache(part))
            add_cache(&info->mem_hierarchy, part->cache);
        if (part->type == PART_CORE)
            info->threads = (int)part->child_count;
    }
    topology_free(&topology);
    return true;
}

/* ---- From sysfs ---- */

static int count_listed(const char *text)
{
    struct int_list list;
    int count = cpus_parse(&list, text) == 0 ? (int)list.count : 1;

    int_list_free(&list);
    return count;
}

/* A core or a socket is counted at the first of its CPUs. */
static bool leads(int cpu, const char *siblings)
{
    return sys_read_long(cpu, CPU_FOLDER "/topology/%s", cpu, siblings) == cpu;
}

static void count_cpus(PAPI_hw_info_t *info, const struct int_list *online)
{
    char text[CPU_LIST_TEXT_MAX];
    int cores = 0;

    for (size_t i = 0; i < online->count; i++) {
        cores += leads(online->items[i], "thread_siblings_list");
        info->sockets += leads(online->items[i], "core_siblings_list");
    }
    info->totalcpus = (int)online->count;
    info->sockets = MAX(info->sockets, 1);
    info->cores = MAX(cores / info->sockets, 1);
    sys_read(text, sizeof text, CPU_FOLDER "/topology/thread_siblings_list", online->items[0]);
    info->threads = count_listed(text);
    sys_read(text, sizeof text, "/sys/devices/system/node/online");
    info->nnodes = count_listed(text);
    sys_read(text, sizeof text, "/sys/devices/system/node/has_cpu");
    info->ncpu = info->totalcpus / count_listed(text);
}

static int cache_number(int cpu, int index, const char *name)
{
    return (int)sys_read_long(0, CPU_FOLDER "/cache/index%d/%s", cpu, index, name);
}

static void read_caches(PAPI_mh_info_t *memory, int cpu)
{
    for (int index = 0, level; (level = cache_number(cpu, index, "level")) > 0; index++) {
        /* sysfs writes "32K". */
        struct cache_attributes cache = { (uint64_t)cache_number(cpu, index, "size") * 1024,
                                          (unsigned)level,
                                          (unsigned)cache_number(cpu, index, "coherency_line_size"),
                                          cache_number(cpu, index, "ways_of_associativity") };
        char type[32];

        sys_read(type, sizeof type, CPU_FOLDER "/cache/index%d/type", cpu, index);
        if (strcmp(type, "Data") == 0)
            cache.type = CACHE_DATA;
        else if (strcmp(type, "Instruction") == 0)
            cache.type = CACHE_INSTRUCTION;
        add_cache(memory, &cache);
    }
}

bool layout_read(PAPI_hw_info_t *info)
{
    struct int_list online;

    if (is_hwloc_wanted() && read_from_hwloc(info))
        return true;
    if (cpus_online(&online) < 0)
        return false;
    count_cpus(info, &online);
    read_caches(&info->mem_hierarchy, online.items[0]);
    int_list_free(&online);
    return true;
}
