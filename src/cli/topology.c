/* tally topology */
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/escape.h"
#include "base/text/json_writer.h"
#include "cli/cli.h"
#include "os/machine/cores.h"
#include "os/machine/topology.h"

static const char HELP[] =
    "Usage: tally topology [--json]\n"
    "\n"
    "Shows the machine's packages, memory, caches, cores and CPUs, as a tree. The numbers are the\n"
    "kernel's, as tally stat -C and --pin take them.\n"
    "\n"
    "Example: HWLOC_XMLFILE=node.xml tally topology\n";

static const struct {
    const char *word;   /* for JSON */
    const char *phrase; /* for people */
} type_names[PART_TYPE_COUNT] = {
    [PART_MACHINE] = { "machine", "Machine" },
    [PART_PACKAGE] = { "package", "Package" },
    [PART_CORE] = { "core", "Core" },
    [PART_CPU] = { "cpu", "CPU" },
    [PART_GROUP] = { "group", "Group" },
    [PART_NUMA_NODE] = { "numa_node", "NUMA node" },
    [PART_MEMORY_CACHE] = { "memory_cache", "Memory cache" },
    [PART_DIE] = { "die", "Die" },
};

/* NULL unless the CPU is hybrid. */
static const struct cores *hybrid_cores;

static enum part_type known_type(const struct machine_part *part)
{
    return part->type < PART_TYPE_COUNT && type_names[part->type].word ? part->type : PART_GROUP;
}

static bool has_index(const struct machine_part *part)
{
    return part->os_index != UINT_MAX && part->type != PART_MACHINE && !part_is_cache(part);
}

static const char *model_of(const struct machine_part *part)
{
    for (unsigned i = 0; i < part->info_count; i++)
        if (strcmp(part->infos[i].name, "CPUModel") == 0)
            return part->infos[i].value;
    return NULL;
}

/* The PMU that counts a core of a hybrid CPU, or NULL. */
static const char *kind_of(const struct machine_part *part)
{
    for (size_t i = 0; hybrid_cores && part->type == PART_CORE && i < hybrid_cores->count; i++)
        if (part->first_child &&
            int_list_has(&hybrid_cores->kinds[i].cpus, (int)part->first_child->os_index))
            return hybrid_cores->kinds[i].pmu;
    return NULL;
}

struct cache_name {
    char text[16];
};

static struct cache_name name_cache(const struct cache_attributes *cache)
{
    static const char *const suffixes[] = {
        [CACHE_UNIFIED] = "", [CACHE_DATA] = "d", [CACHE_INSTRUCTION] = "i"
    };
    struct cache_name name;

    snprintf(name.text, sizeof name.text, "L%u%s", cache->level, suffixes[cache->type]);
    return name;
}

/* ---- For people ---- */

static void print_size(uint64_t bytes)
{
    static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
    double size = (double)bytes / 1024;
    size_t unit = 0;

    for (; size >= 1024 && unit + 1 < LENGTH(units); unit++)
        size /= 1024;
    printf("%.4g %s", size, units[unit]);
}

static void print_part(const struct machine_part *part)
{
    if (part_is_cache(part)) {
        printf("%s ", name_cache(part->cache).text);
        print_size(part->cache->size);
        return;
    }
    fputs(type_names[known_type(part)].phrase, stdout);
    if (has_index(part))
        printf(" %u", part->os_index);
    if (kind_of(part))
        printf(" (%s)", kind_of(part));
    if (part->type == PART_NUMA_NODE && part->total_memory > 0) {
        fputs(", ", stdout);
        print_size(part->total_memory);
    }
    if (model_of(part)) {
        fputs(", ", stdout);
        write_printable(stdout, model_of(part));
    }
}

static void print_cpus(const struct machine_part *part)
{
    char *cpus = must_have(topology_list_cpus(part));

    if (*cpus)
        printf(": CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
    free(cpus);
}

/* What one core has to itself shares its line. */
static void print_tree(const struct machine_part *first, int depth)
{
    for (const struct machine_part *sibling = first; sibling; sibling = sibling->next_sibling) {
        const struct machine_part *part = sibling;

        printf("%*s", 2 * depth, "");
        print_part(part);
        while (part_is_cache(part) && part->child_count == 1 && !part->first_memory_child) {
            part = part->first_child;
            fputs(" + ", stdout);
            print_part(part);
        }
        if (part->type != PART_CPU)
            print_cpus(part);
        putchar('\n');
        print_tree(part->first_memory_child, depth + 1);
        if (part->type != PART_CORE)
            print_tree(part->first_child, depth + 1);
    }
}

static void print_count(unsigned count, const char *noun, const char *end)
{
    printf("%u %s%s%s", count, noun, count == 1 ? "" : "s", end);
}

static void print_text(const struct topology *topology)
{
    print_count(topology->counts[PART_PACKAGE], "package", ", ");
    print_count(topology->counts[PART_NUMA_NODE], "NUMA node", ", ");
    print_count(topology->counts[PART_CORE], "core", ", ");
    print_count(topology->counts[PART_CPU], "CPU", "\n\n");
    print_tree(topology->root, 0);
}

/* ---- For programs ---- */

static void put_part(struct json_writer *json, const char *key, const struct machine_part *part)
{
    const struct machine_part *const lists[] = { part->first_memory_child, part->first_child };
    char *cpus = must_have(topology_list_cpus(part));

    json_begin_object(json, key);
    json_put_string(json, "type",
                    part_is_cache(part) ? "cache" : type_names[known_type(part)].word);
    if (has_index(part))
        json_put_integer(json, "index", part->os_index);
    json_put_string(json, "cpus", cpus);
    free(cpus);
    if (model_of(part))
        json_put_string(json, "model", model_of(part));
    if (kind_of(part))
        json_put_string(json, "kind", kind_of(part));
    if (part_is_cache(part)) {
        json_put_string(json, "name", name_cache(part->cache).text);
        json_put_integer(json, "level", part->cache->level);
        json_put_number(json, "bytes", part->cache->size);
        json_put_integer(json, "line_bytes", part->cache->line_size);
        json_put_integer(json, "ways", part->cache->ways);
    } else if (part->type == PART_NUMA_NODE) {
        json_put_number(json, "bytes", part->total_memory);
    }
    json_begin_array(json, "children");
    for (size_t i = 0; i < LENGTH(lists); i++)
        for (const struct machine_part *child = lists[i]; child; child = child->next_sibling)
            put_part(json, NULL, child);
    json_end_array(json);
    json_end_object(json);
}

static void print_json(const struct topology *topology)
{
    struct json_writer json = { stdout };

    json_begin_object(&json, NULL);
    json_put_integer(&json, "packages", topology->counts[PART_PACKAGE]);
    json_put_integer(&json, "numa_nodes", topology->counts[PART_NUMA_NODE]);
    json_put_integer(&json, "cores", topology->counts[PART_CORE]);
    json_put_integer(&json, "cpus", topology->counts[PART_CPU]);
    put_part(&json, "tree", topology->root);
    json_end_object(&json);
    json_finish(&json);
}

int topology_main(int argc, char **argv)
{
    struct topology topology;
    const struct cores *cores;
    bool as_json;
    int status = take_json_option(&as_json, HELP, argc, argv);

    if (status != GO_ON)
        return status;

    const char *failure = topology_load(&topology);
    if (failure)
        return log_error("cannot show the topology: %s; it needs hwloc 2.1 or later, which Debian "
                         "calls libhwloc15",
                         failure);
    if (topology.is_this_machine && cores_get(&cores) == 0 && cores->is_hybrid)
        hybrid_cores = cores;
    (as_json ? print_json : print_text)(&topology);
    topology_free(&topology);
    return finish_output(stdout, "standard output");
}
