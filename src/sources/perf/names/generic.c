/* The kernel's portable events, under perf's names and libpfm4's. */
#include <stdio.h>
#include <string.h>

#include "base/text/text.h"
#include "sources/perf/names/parsers.h"

struct generic_event {
    const char *names[3]; /* perf's name, its short form, and the kernel's name */
    const char *description;
    uint64_t config;
    enum level_rule level_rule;
    enum quantity substitute;
};

#define SOFTWARE(id, name, alias)                                                                  \
    { name, alias, "PERF_COUNT_SW_" #id }, .config = PERF_COUNT_SW_##id
#define HARDWARE(id, name, alias)                                                                  \
    { name, alias, "PERF_COUNT_HW_" #id }, .config = PERF_COUNT_HW_##id

static const struct generic_event software_events[] = {
    { SOFTWARE(TASK_CLOCK, "task-clock", NULL), .description = "CPU time",
      .level_rule = LEVELS_IGNORED, .substitute = QUANTITY_CPU_TIME },
    { SOFTWARE(CPU_CLOCK, "cpu-clock", NULL), .description = "CPU time, by each CPU's own timer",
      .level_rule = LEVELS_IGNORED, .substitute = QUANTITY_CPU_TIME },
    { SOFTWARE(PAGE_FAULTS, "page-faults", "faults"), .description = "Page faults of all kinds",
      .substitute = QUANTITY_FAULTS },
    { SOFTWARE(PAGE_FAULTS_MIN, "minor-faults", NULL),
      .description = "Page faults served from memory", .substitute = QUANTITY_MINOR_FAULTS },
    { SOFTWARE(PAGE_FAULTS_MAJ, "major-faults", NULL),
      .description = "Page faults that waited for storage", .substitute = QUANTITY_MAJOR_FAULTS },
    { SOFTWARE(CONTEXT_SWITCHES, "context-switches", "cs"),
      .description = "Times that a thread left its CPU", .level_rule = LEVELS_KERNEL,
      .substitute = QUANTITY_SWITCHES },
    { SOFTWARE(CPU_MIGRATIONS, "cpu-migrations", "migrations"),
      .description = "Times that a thread moved to another CPU", .level_rule = LEVELS_KERNEL,
      .substitute = QUANTITY_MIGRATIONS },
    { SOFTWARE(ALIGNMENT_FAULTS, "alignment-faults", NULL),
      .description = "Misaligned accesses that the kernel had to complete" },
    { SOFTWARE(EMULATION_FAULTS, "emulation-faults", NULL),
      .description = "Instructions that the kernel had to emulate" },
    /* By number: headers before Linux 5.13 lack it. */
    { { "cgroup-switches", NULL, "PERF_COUNT_SW_CGROUP_SWITCHES" },
      .config = 11,
      .description = "Context switches to a thread of another cgroup",
      .level_rule = LEVELS_KERNEL },
};

static const struct generic_event hardware_events[] = {
    { HARDWARE(CPU_CYCLES, "cycles", "cpu-cycles"), .description = "Core clock cycles" },
    { HARDWARE(INSTRUCTIONS, "instructions", NULL), .description = "Instructions retired" },
    { HARDWARE(BRANCH_INSTRUCTIONS, "branches", "branch-instructions"),
      .description = "Branch instructions retired" },
    { HARDWARE(BRANCH_MISSES, "branch-misses", NULL), .description = "Mispredicted branches" },
    { HARDWARE(CACHE_REFERENCES, "cache-references", NULL),
      .description = "Cache accesses; which level depends on the CPU" },
    { HARDWARE(CACHE_MISSES, "cache-misses", NULL),
      .description = "Cache misses; which level depends on the CPU" },
    { HARDWARE(REF_CPU_CYCLES, "ref-cycles", NULL),
      .description = "Cycles at a fixed reference frequency" },
    { HARDWARE(BUS_CYCLES, "bus-cycles", NULL), .description = "Cycles of the bus clock" },
    { HARDWARE(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend"),
      .description = "Cycles in which fetch and decode delivered nothing" },
    { HARDWARE(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend"),
      .description = "Cycles in which execution could take no more work" },
};

enum {
    LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

static const struct cache {
    const char *name;
    const char *description;
    unsigned operations;
} caches[PERF_COUNT_HW_CACHE_MAX] = {
    [PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "Level 1 data cache", LOADS | STORES | PREFETCHES },
    [PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "Level 1 instruction cache", LOADS | PREFETCHES },
    [PERF_COUNT_HW_CACHE_LL] = { "LLC", "Last-level cache", LOADS | STORES | PREFETCHES },
    [PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "Data TLB", LOADS | STORES | PREFETCHES },
    [PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "Instruction TLB", LOADS },
    [PERF_COUNT_HW_CACHE_BPU] = { "branch", "Branch predictor", LOADS },
    [PERF_COUNT_HW_CACHE_NODE] = { "node", "Local NUMA memory", LOADS | STORES | PREFETCHES },
};

/* By operation, then by result. */
static const char *const accesses[PERF_COUNT_HW_CACHE_OP_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
    { "loads", "load-misses" },
    { "stores", "store-misses" },
    { "prefetches", "prefetch-misses" },
};

enum {
    ACCESS_COUNT = PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX,
    CACHE_EVENT_COUNT = PERF_COUNT_HW_CACHE_MAX * ACCESS_COUNT,
};

struct cache_event {
    const struct cache *cache;
    const char *access;
    uint64_t config;
};

/* False for a combination that makes no sense, such as stores to the instruction cache. */
static bool cache_event_at(struct cache_event *event, unsigned index)
{
    unsigned cache = index / ACCESS_COUNT;
    unsigned operation = index % ACCESS_COUNT / PERF_COUNT_HW_CACHE_RESULT_MAX;
    unsigned result = index % PERF_COUNT_HW_CACHE_RESULT_MAX;

    *event = (struct cache_event){ &caches[cache], accesses[operation][result],
                                   cache | operation << 8 | result << 16 };
    return caches[cache].operations >> operation & 1;
}

static bool find_cache_event(struct cache_event *event, const char *name)
{
    for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++) {
        const char *rest = cache_event_at(event, i) ? text_after(name, event->cache->name) : NULL;

        if (rest && *rest == '-' && text_same(rest + 1, event->access))
            return true;
    }
    return false;
}

static const struct generic_event *find(const struct generic_event *events, size_t count,
                                        const char *name)
{
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; n < LENGTH(events[i].names); n++)
            if (events[i].names[n] && text_same(name, events[i].names[n]))
                return &events[i];
    return NULL;
}

static void set_hardware(struct parsed_event *parsed, uint32_t type, uint64_t config,
                         const char *description)
{
    parsed->spec.attr.type = type;
    parsed->spec.attr.config = config;
    parsed->spec.is_core = true;
    parsed->event.kind = TALLY_KIND_HARDWARE;
    parsed->event.description = description;
}

static void set_software(struct parsed_event *parsed, const struct generic_event *found)
{
    parsed->spec.attr.type = PERF_TYPE_SOFTWARE;
    parsed->spec.attr.config = found->config;
    parsed->spec.level_rule = found->level_rule;
    parsed->event.kind = TALLY_KIND_SOFTWARE;
    parsed->event.description = found->description;
    parsed->event.quantity = found->substitute;
    if (found->substitute == QUANTITY_CPU_TIME)
        parsed->event.unit = "ns";
}

enum level_rule generic_level_rule(const struct perf_event_attr *attr)
{
    for (size_t i = 0; attr->type == PERF_TYPE_SOFTWARE && i < LENGTH(software_events); i++)
        if (software_events[i].config == attr->config)
            return software_events[i].level_rule;
    return LEVELS_KERNEL;
}

int generic_parse(char *name, struct parsed_event *parsed)
{
    const struct generic_event *found;
    struct cache_event cache;

    name = spec_skip_perf_prefix(name);

    char *modifiers = spec_cut(name);
    if ((found = find(software_events, LENGTH(software_events), name)))
        set_software(parsed, found);
    else if ((found = find(hardware_events, LENGTH(hardware_events), name)))
        set_hardware(parsed, PERF_TYPE_HARDWARE, found->config, found->description);
    else if (find_cache_event(&cache, name))
        set_hardware(parsed, PERF_TYPE_HW_CACHE, cache.config, cache.cache->description);
    else
        return TALLY_ENOEVENT;
    return spec_apply_modifiers(&parsed->spec, modifiers);
}

int raw_parse(char *name, struct parsed_event *parsed)
{
    char *modifiers = spec_cut(name);
    uint64_t config;

    if (text_lower(name[0]) != 'r' || !text_hex_to_u64(name + 1, &config))
        return TALLY_ENOEVENT;
    set_hardware(parsed, PERF_TYPE_RAW, config, "An event of the CPU, by its raw encoding");
    parsed->event.kind = TALLY_KIND_NATIVE;
    return spec_apply_modifiers(&parsed->spec, modifiers);
}

static int list_table(const struct generic_event *events, size_t count, enum tally_kind kind,
                      tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (size_t i = 0; i < count && result == 0; i++) {
        struct tally_listed_event listed = { events[i].names[0], events[i].description, kind,
                                             false };

        result = visit(&listed, context);
    }
    return result;
}

static int list_caches(tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (unsigned i = 0; i < CACHE_EVENT_COUNT && result == 0; i++) {
        struct cache_event event;
        char name[64];
        char description[96];

        if (!cache_event_at(&event, i))
            continue;
        snprintf(name, sizeof name, "%s-%s", event.cache->name, event.access);
        snprintf(description, sizeof description, "%s: %s", event.cache->description, event.access);
        result = visit(
            &(struct tally_listed_event){ name, description, TALLY_KIND_HARDWARE, false }, context);
    }
    return result;
}

int generic_list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    int result = 0;

    if (kinds & TALLY_KIND_SOFTWARE)
        result = list_table(software_events, LENGTH(software_events), TALLY_KIND_SOFTWARE, visit,
                            context);
    if (result != 0 || !(kinds & TALLY_KIND_HARDWARE))
        return result;
    result =
        list_table(hardware_events, LENGTH(hardware_events), TALLY_KIND_HARDWARE, visit, context);
    return result != 0 ? result : list_caches(visit, context);
}
