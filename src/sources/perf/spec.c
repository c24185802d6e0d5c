#include "sources/perf/spec.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"
#include "os/files.h"

enum {
    MODE_GUEST = TALLY_DOMAIN_ALL + 1,
    MODE_HOST = MODE_GUEST << 1,
    MODE_BUSY = MODE_HOST << 1,
    MODE_PINNED = MODE_BUSY << 1
};

static const struct modifier {
    const char *letters; /* perf's */
    const char *key;     /* libpfm4's */
    unsigned bit;
} modifiers_known[] = {
    { "uU", "u", TALLY_DOMAIN_USER },
    { "kK", "k", TALLY_DOMAIN_KERNEL },
    { "h", "h", TALLY_DOMAIN_HYPERVISOR },
    { "G", "mg", MODE_GUEST },
    { "H", "mh", MODE_HOST },
    { "I", NULL, MODE_BUSY },
    { "D", "pinned", MODE_PINNED },
    /* These matter to sampling only. */
    { "pP", "precise", 0 },
    { "", "period", 0 },
    { "", "freq", 0 },
    /* This changes how the kernel shares the counters out, and not what they count. */
    { "", "excl", 0 },
};

struct choice {
    unsigned on;
    unsigned off;
};

char *spec_cut(char *name)
{
    strsep(&name, ":");
    return name;
}

char *spec_skip_perf_prefix(char *name)
{
    return text_after(name, "perf::") ? name + strlen("perf::") : name;
}

static const struct modifier *find_key(const char *key)
{
    for (size_t i = 0; i < LENGTH(modifiers_known); i++)
        if (modifiers_known[i].key && text_same(key, modifiers_known[i].key))
            return &modifiers_known[i];
    return NULL;
}

static const struct modifier *find_letter(char letter)
{
    for (size_t i = 0; i < LENGTH(modifiers_known); i++)
        if (strchr(modifiers_known[i].letters, letter))
            return &modifiers_known[i];
    return NULL;
}

static int fail_unknown(const char *word)
{
    return fail(TALLY_EMODIFIER,
                "'" NAME_FORMAT "' is not one of its modifiers; use :u for user space, "
                ":k for the kernel",
                word);
}

static int choose(struct choice *choice, char *word)
{
    char *value = word;
    const struct modifier *modifier;
    uint64_t number;

    strsep(&value, "=");
    if (value) {
        modifier = find_key(word);
        if (!modifier)
            return fail_unknown(word);
        if (!text_to_u64(value, &number) || (modifier->bit && number > 1))
            return fail(TALLY_EMODIFIER, "%s= takes 0 or 1, not '" NAME_FORMAT "'", word, value);
        *(number ? &choice->on : &choice->off) |= modifier->bit;
        return 0;
    }
    if (!*word)
        return fail_unknown(word);
    if (word[1] && (modifier = find_key(word))) {
        choice->on |= modifier->bit;
        return 0;
    }
    for (const char *letter = word; *letter; letter++) {
        modifier = find_letter(*letter);
        if (!modifier)
            return fail_unknown(word);
        choice->on |= modifier->bit;
    }
    return 0;
}

/* Returns the bits of `family` that are turned on. If none is, returns all that are not turned off.
 */
static unsigned chosen(struct choice choice, unsigned family)
{
    return (choice.on & family ? choice.on : ~choice.off) & family;
}

static int choose_cpu(struct perf_spec *spec, const char *value)
{
    uint64_t cpu;

    if (!text_to_u64(value, &cpu) || cpu > INT_MAX)
        return fail(TALLY_EMODIFIER, "cpu= takes a number, not '" NAME_FORMAT "'", value);
    spec->cpu = (int)cpu;
    return 0;
}

int spec_apply_modifiers(struct perf_spec *spec, const char *modifiers)
{
    char copy[EVENT_NAME_MAX + 1];
    struct choice choice = { 0 };

    text_copy(copy, sizeof copy, modifiers ? modifiers : "");
    for (char *rest = modifiers ? copy : NULL; rest;) {
        char *word = strsep(&rest, ":");
        const char *cpu = text_after(word, "cpu=");
        int result = cpu ? choose_cpu(spec, cpu) : choose(&choice, word);

        if (result < 0)
            return result;
    }
    if (choice.on & choice.off)
        return fail(TALLY_EMODIFIER, "its modifiers contradict each other");
    if ((choice.on | choice.off) & TALLY_DOMAIN_ALL) {
        spec->levels = chosen(choice, TALLY_DOMAIN_ALL);
        if (!(choice.on & TALLY_DOMAIN_ALL))
            spec->levels &= ~(unsigned)TALLY_DOMAIN_HYPERVISOR;
        if (!spec->levels)
            return fail(TALLY_EMODIFIER, "its modifiers leave nothing to count");
    }

    unsigned modes = chosen(choice, MODE_GUEST | MODE_HOST);
    if (!modes)
        return fail(TALLY_EMODIFIER, "its modifiers leave nothing to count");
    spec->attr.exclude_guest = !(modes & MODE_GUEST);
    spec->attr.exclude_host = !(modes & MODE_HOST);
    spec->attr.exclude_idle = (choice.on & MODE_BUSY) != 0;
    spec->attr.pinned = (choice.on & MODE_PINNED) != 0;
    return 0;
}

int spec_get_cores(const struct cores **cores)
{
    int result = cores_get(cores);

    return result < 0 ? fail_errno(-result, "cannot tell which CPU this is") : 0;
}

int spec_set_pmu(struct perf_spec *spec, const struct pmu *pmu)
{
    const struct cores *cores;

    spec->attr.type = pmu->type;
    spec->is_core = pmu->is_core;
    spec->level_rule = pmu->is_core ? LEVELS_CHOSEN : LEVELS_UNKNOWN;
    if (pmu->is_shared)
        text_copy(spec->shared_pmu, sizeof spec->shared_pmu, pmu->name);
    if (!pmu->is_core || pmu_count_core_kinds() <= 1)
        return 0;

    int result = spec_get_cores(&cores);
    if (result < 0)
        return result;
    spec->kind = cores_find(cores, pmu->name);
    return spec->kind ? 0 : fail(TALLY_ENOEVENT, "the cores of %s are offline", pmu->name);
}

int spec_add(struct parsed_event *parsed, const struct perf_spec *spec)
{
    struct perf_spec *last = &parsed->spec;

    if (parsed->spec_count > 0) {
        while (last->next)
            last = last->next;
        last->next = malloc(sizeof *last);
        if (!last->next)
            return fail_no_memory();
        last = last->next;
    }
    *last = *spec;
    last->next = NULL;
    parsed->spec_count++;
    return 0;
}

int spec_add_native(struct parsed_event *parsed, const struct core_kind *kind,
                    const struct perf_event_attr *attr, const char *modifiers)
{
    bool is_hybrid = kind->cpus.count > 0;
    struct perf_spec spec = {
        .attr = *attr, .is_core = true, .cpu = ANY_CPU, .kind = is_hybrid ? kind : NULL
    };
    int result = spec_apply_modifiers(&spec, modifiers);

    spec.attr.type = is_hybrid ? kind->type : PERF_TYPE_RAW;
    parsed->event.kind = TALLY_KIND_NATIVE;
    return result < 0 ? result : spec_add(parsed, &spec);
}

void spec_free_rest(struct perf_spec *first)
{
    while (first->next) {
        struct perf_spec *second = first->next;

        first->next = second->next;
        free(second);
    }
}

enum slots_role spec_slots_role(const struct perf_spec *spec)
{
    enum {
        SLOTS = 0x400,
        FIRST_SHARE = 0x8000,
        LAST_SHARE = 0x8700
    };
    uint64_t config = spec->attr.config;
    bool is_share = config >= FIRST_SHARE && config <= LAST_SHARE && (config & 0xff) == 0;
    bool is_raw = spec->attr.type != PERF_TYPE_HARDWARE && spec->attr.type != PERF_TYPE_HW_CACHE;

    if (!spec->is_core || !is_raw || (config != SLOTS && !is_share) ||
        !sys_exists(PMU_FOLDER "/%s/events/slots", spec->kind ? spec->kind->pmu : "cpu"))
        return SLOTS_NONE;
    return is_share ? SLOTS_SHARE : SLOTS_LEADER;
}

static unsigned levels_to_open(const struct perf_spec *spec, unsigned domain)
{
    switch (spec->level_rule) {
    case LEVELS_IGNORED:
        return TALLY_DOMAIN_USER;
    case LEVELS_KERNEL:
        return TALLY_DOMAIN_ALL;
    case LEVELS_UNKNOWN:
        return spec->levels ? spec->levels : TALLY_DOMAIN_ALL;
    default:
        return spec->levels ? spec->levels : domain;
    }
}

struct perf_event_attr spec_attr(const struct perf_spec *spec, unsigned domain)
{
    struct perf_event_attr attr = spec->attr;
    unsigned levels = levels_to_open(spec, domain);

    attr.exclude_user = !(levels & TALLY_DOMAIN_USER);
    attr.exclude_kernel = !(levels & TALLY_DOMAIN_KERNEL);
    attr.exclude_hv = !(levels & TALLY_DOMAIN_HYPERVISOR);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return attr;
}
