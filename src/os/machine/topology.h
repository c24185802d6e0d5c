/* The machine's packages, memory, caches and cores, from hwloc, which is loaded on first need.
 * The types are the start of those in the binary interface of libhwloc.so.15. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum part_type {
    PART_MACHINE,
    PART_PACKAGE,
    PART_CORE,
    PART_CPU,
    PART_FIRST_CACHE,
    PART_LAST_CACHE = 11,
    PART_GROUP,
    PART_NUMA_NODE,
    PART_MEMORY_CACHE = 18,
    PART_DIE,
    PART_TYPE_COUNT
};

enum cache_type {
    CACHE_UNIFIED,
    CACHE_DATA,
    CACHE_INSTRUCTION
};

struct cache_attributes {
    uint64_t size;
    unsigned level;
    unsigned line_size;
    int ways; /* 0 if unknown, and -1 if fully associative */
    enum cache_type type;
};

struct machine_part {
    enum part_type type;
    char *subtype;
    unsigned os_index; /* or UINT_MAX */
    char *name;
    uint64_t total_memory;
    struct cache_attributes *cache; /* if it is one */
    int depth;
    unsigned logical_index;
    struct machine_part *next_cousin, *previous_cousin;
    struct machine_part *parent;
    unsigned sibling_rank;
    struct machine_part *next_sibling, *previous_sibling;
    unsigned child_count;
    struct machine_part **children, *first_child, *last_child;
    int is_symmetric;
    unsigned memory_child_count;
    struct machine_part *first_memory_child;
    unsigned io_child_count;
    struct machine_part *first_io_child;
    unsigned misc_child_count;
    struct machine_part *first_misc_child;
    struct bitmap *cpus, *all_cpus, *nodes, *all_nodes;
    struct part_info {
        char *name, *value;
    } * infos;
    unsigned info_count;
};

struct topology {
    struct hwloc *handle;
    const struct machine_part *root;
    unsigned counts[PART_TYPE_COUNT];
    bool is_this_machine; /* hwloc's environment variables can describe another */
};

/* Whether hwloc has been loaded, by anyone. */
bool topology_is_in_process(void);

/* Returns NULL, or why it failed. One thread at a time. */
const char *topology_load(struct topology *topology);
void topology_free(struct topology *topology);

/* Such as "0-3,8", for free(). NULL if memory ran out. */
char *topology_list_cpus(const struct machine_part *part);

static inline bool part_is_cache(const struct machine_part *part)
{
    return part->type >= PART_FIRST_CACHE && part->type <= PART_LAST_CACHE;
}
