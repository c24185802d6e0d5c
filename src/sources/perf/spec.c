#include "sources/perf/spec.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MODE_GUEST = TALLY_DOMAIN_ALL + 1,
    MODE_HOST = MODE_GUEST << 1,
    MODE_BUSY = MODE_HOST << 1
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
    /* These matter to sampling only. */
    { "pP", "precise", 0 },
    { "", "period", 0 },
    { "", "freq", 0 },
    /* These change how the kernel shares the counters out, and not what they count. */
    { "", "pinned", 0 },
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

/* Of the bits in `family`: those turned on, or if there are none, all that are not turned off. */
static unsigned chosen(struct choice choice, unsigned family)
{
    return (choice.on & family ? choice.on : ~choice.off) & family;
}

int spec_apply_modifiers(struct perf_spec *spec, char *modifiers)
{
    struct choice choice = { 0 };

    while (modifiers) {
        int result = choose(&choice, strsep(&modifiers, ":"));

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
    return 0;
}

void spec_set_pmu(struct perf_spec *spec, const struct pmu *pmu)
{
    spec->attr.type = pmu->type;
    spec->is_core = pmu->is_core;
    spec->level_rule = pmu->is_core ? LEVELS_CHOSEN : LEVELS_UNKNOWN;
    if (pmu->is_shared)
        text_copy(spec->shared_pmu, sizeof spec->shared_pmu, pmu->name);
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
