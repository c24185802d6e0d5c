/* Events that sysfs describes: PMU/TERM=VALUE,.../MODIFIERS, PMU/NAME/ and a bare NAME.
 * The files are in the kernel's Documentation/ABI/testing/sysfs-bus-event_source-devices-*. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"
#include "os/files.h"
#include "os/perf/access.h"
#include "sources/perf/names/parsers.h"

enum {
    TERMS_TEXT_MAX = 512
};

struct encoder {
    struct pmu pmu;
    struct name_list formats;
    struct name_list aliases;
    struct parsed_event *parsed;
    const char *typed_terms;
};

static __u64 *find_field(struct perf_event_attr *attr, const char *name)
{
    if (text_same(name, "config"))
        return &attr->config;
    if (text_same(name, "config1"))
        return &attr->config1;
    return text_same(name, "config2") ? &attr->config2 : NULL;
}

/* A format such as "config:0-7,32-35" spreads a value's bits, lowest first, over the ranges. */
static int deposit(struct encoder *encoder, const char *term, uint64_t value)
{
    char format[128];
    int result =
        sys_read(format, sizeof format, PMU_FOLDER "/%s/format/%s", encoder->pmu.name, term);

    if (result < 0)
        return fail_errno(-result, "cannot read the PMU's format");

    char *ranges = spec_cut(format);
    __u64 *field = find_field(&encoder->parsed->spec.attr, format);
    unsigned width = 0;

    while (field && ranges) {
        char *end;
        unsigned long first = strtoul(strsep(&ranges, ","), &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        if (*end || last > 63)
            field = NULL;
        for (unsigned long bit = first; field && bit <= last; bit++, width++, value >>= 1)
            *field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
    }
    if (!field || width == 0)
        return fail(TALLY_EUNSUPPORTED, "the term %s has a format that Tally cannot encode", term);
    if (value)
        return fail(TALLY_EMODIFIER, "the value of %s does not fit its %u bits", term, width);
    return 0;
}

static int fail_unknown_term(const struct encoder *encoder, const char *term, bool has_value)
{
    char known[256] = "config";

    if (!has_value)
        return fail(TALLY_ENOEVENT, "the PMU %s has no event '" NAME_FORMAT "'", encoder->pmu.name,
                    term);
    for (size_t i = 0, used = strlen(known); i < encoder->formats.count; i++) {
        snprintf(known + used, sizeof known - used, ", %s", encoder->formats.names[i]);
        used = strlen(known);
    }
    return fail(TALLY_EMODIFIER, "the PMU %s has no term '" NAME_FORMAT "'; it has %s",
                encoder->pmu.name, term, known);
}

/* `value_text` is NULL for a bare term, which means 1. */
static int apply_term(struct encoder *encoder, const char *term, const char *value_text)
{
    struct perf_event_attr *attr = &encoder->parsed->spec.attr;
    const char *format = name_list_find(&encoder->formats, term);
    __u64 *field = find_field(attr, term);
    uint64_t value = 1;

    /* perf's label and sampling rate mean nothing to a count. */
    if (!format && value_text && (text_same(term, "name") || text_same(term, "period")))
        return 0;
    if (!format && !value_text && text_lower(term[0]) == 'r' && text_hex_to_u64(term + 1, &value))
        field = &attr->config;
    if (!format && !field)
        return fail_unknown_term(encoder, term, value_text != NULL);
    if (value_text && !text_to_u64(value_text, &value))
        return fail(TALLY_EMODIFIER, "%s= takes a number, not '" NAME_FORMAT "'", term, value_text);
    if (!field)
        return deposit(encoder, format, value);
    *field = value;
    return 0;
}

static const char *take_term(char **terms, const char **value)
{
    char *rest = strsep(terms, ",");
    char *term = strsep(&rest, "=");

    *value = rest ? text_trim(rest) : NULL;
    return text_trim(term);
}

static int read_alias_file(const struct encoder *encoder, char *text, size_t size,
                           const char *alias, const char *suffix)
{
    int result =
        sys_read(text, size, PMU_FOLDER "/%s/events/%s%s", encoder->pmu.name, alias, suffix);

    if (result < 0 && (result != -ENOENT || !*suffix))
        return fail_errno(-result, "cannot read the PMU's event");
    return 0;
}

static int apply_alias_meaning(struct encoder *encoder, const char *alias)
{
    struct parsed_event *parsed = encoder->parsed;
    char scale[64] = "";
    char snapshot[8] = "";
    int result = read_alias_file(encoder, scale, sizeof scale, alias, ".scale");

    if (result == 0)
        result = read_alias_file(encoder, snapshot, sizeof snapshot, alias, ".snapshot");
    if (result == 0)
        result =
            read_alias_file(encoder, parsed->spec.unit, sizeof parsed->spec.unit, alias, ".unit");
    if (result < 0)
        return result;
    if (snapshot[0] == '1')
        return fail(TALLY_EUNSUPPORTED, "it is a level and not a count, so it has no total");
    if (scale[0])
        parsed->event.scale = text_to_double(scale, NULL);
    return 0;
}

static int apply_alias(struct encoder *encoder, const char *alias)
{
    char text[TERMS_TEXT_MAX];
    int result = read_alias_file(encoder, text, sizeof text, alias, "");

    for (char *terms = text; terms && result == 0;) {
        const char *value;
        const char *term = take_term(&terms, &value);

        if (!value || strcmp(value, "?") != 0)
            result = apply_term(encoder, term, value);
        else if (!text_contains(encoder->typed_terms, term))
            result = fail(TALLY_EMODIFIER, "it needs a value for %s", term);
    }
    return result < 0 ? result : apply_alias_meaning(encoder, alias);
}

/* The other files beside an event, such as NAME.scale, are its properties. */
static bool is_event_file(const char *name)
{
    static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
    const char *suffix = strrchr(name, '.');

    for (size_t i = 0; suffix && i < LENGTH(suffixes); i++)
        if (strcmp(suffix, suffixes[i]) == 0)
            return false;
    return true;
}

/* Aliases go first, so that a typed term overrides theirs wherever it stands. */
static int apply_terms(struct encoder *encoder, bool aliases)
{
    char text[EVENT_NAME_MAX + 1];
    int result = 0;

    text_copy(text, sizeof text, encoder->typed_terms);
    for (char *terms = text; terms && result == 0;) {
        const char *value;
        const char *term = take_term(&terms, &value);
        const char *alias = value ? NULL : name_list_find(&encoder->aliases, term);
        bool is_alias = alias && is_event_file(alias);

        if (is_alias == aliases)
            result = is_alias ? apply_alias(encoder, alias) : apply_term(encoder, term, value);
    }
    return result;
}

static int fail_no_such_pmu(const char *name)
{
    bool is_core =
        text_same(name, "cpu") || text_same(name, "cpu_core") || text_same(name, "cpu_atom");

    if (is_core && pmu_count_core_kinds() == 0) {
        struct advice advice = access_explain_no_pmu();

        return fail(TALLY_ENOPMU, "%s; to fix: %s", advice.reason, advice.fix);
    }
    return fail(TALLY_ENOEVENT, PMU_FOLDER " has no PMU '" NAME_FORMAT "'", name);
}

static int encode_on(struct parsed_event *parsed, const struct pmu *pmu, const char *terms,
                     const char *modifiers)
{
    struct encoder encoder = { .pmu = *pmu, .parsed = parsed, .typed_terms = terms };
    int result = sys_list(&encoder.formats, PMU_FOLDER "/%s/format", pmu->name);

    if (!sys_ran_out(result))
        result = sys_list(&encoder.aliases, PMU_FOLDER "/%s/events", pmu->name);
    result = sys_ran_out(result) ? fail_errno(-result, "cannot read sysfs") : 0;

    if (result == 0)
        result = apply_terms(&encoder, true);
    if (result == 0)
        result = apply_terms(&encoder, false);
    name_list_free(&encoder.formats);
    name_list_free(&encoder.aliases);
    if (result == 0)
        result = spec_set_pmu(&parsed->spec, pmu);
    if (result < 0)
        return result;

    if (encoder.pmu.type == PERF_TYPE_SOFTWARE || encoder.pmu.type == PERF_TYPE_TRACEPOINT)
        parsed->spec.level_rule = generic_level_rule(&parsed->spec.attr);
    parsed->event.kind = TALLY_KIND_PMU;
    parsed->event.description = "An event that the kernel describes in sysfs";
    return spec_apply_modifiers(&parsed->spec, modifiers);
}

static int add_pmu(struct parsed_event *parsed, const struct pmu *pmu, const char *terms,
                   const char *modifiers)
{
    struct parsed_event one = { .spec.cpu = ANY_CPU, .event = parsed->event };

    one.event.scale = 1;

    int result = encode_on(&one, pmu, terms, modifiers);
    if (result < 0)
        return result;
    if (parsed->spec_count > 0 && one.event.scale != parsed->event.scale)
        return fail(TALLY_EMODIFIER, "its PMUs count in different units; choose one, such as %s",
                    pmu->name);
    parsed->event = one.event;
    return spec_add(parsed, &one.spec);
}

/* A kind of core may lack the event, but a sum of only some boxes would be wrong. */
int pmu_event_encode(struct parsed_event *parsed, const char *pmu, const char *terms,
                     const char *modifiers)
{
    struct pmu_list pmus;
    int result = pmu_find_all(&pmus, pmu);

    if (result < 0)
        return sys_ran_out(result) ? fail_errno(-result, "cannot read sysfs")
                                   : fail_no_such_pmu(pmu);
    for (size_t i = 0; i < pmus.count && result == 0; i++) {
        bool is_last_chance = parsed->spec_count == 0 && i + 1 == pmus.count;

        result = add_pmu(parsed, &pmus.items[i], terms, modifiers);
        if (result == TALLY_ENOEVENT && pmus.items[i].is_core && !is_last_chance)
            result = 0;
    }
    parsed->has_chosen_kind = pmus.count == 1;
    free(pmus.items);
    return result;
}

typedef int alias_visitor(const char *pmu, const char *alias, void *context);

static int visit_aliases(alias_visitor *visit, void *context)
{
    struct name_list pmus;
    int listed = sys_list(&pmus, PMU_FOLDER);
    int result = 0;

    for (size_t p = 0; p < pmus.count && result == 0 && !sys_ran_out(listed); p++) {
        struct name_list aliases;

        listed = sys_list(&aliases, PMU_FOLDER "/%s/events", pmus.names[p]);
        for (size_t a = 0; a < aliases.count && result == 0; a++)
            if (is_event_file(aliases.names[a]))
                result = visit(pmus.names[p], aliases.names[a], context);
        name_list_free(&aliases);
    }
    name_list_free(&pmus);
    return sys_ran_out(listed) ? fail_errno(-listed, "cannot read sysfs") : result;
}

/* The name that stands for all boxes of a PMU, or for all kinds of core. */
static void name_family(char family[PMU_NAME_MAX], const char *pmu)
{
    text_copy(family, PMU_NAME_MAX, pmu_is_core(pmu) ? "cpu" : pmu);
    family[pmu_family_length(family)] = '\0';
}

struct bare_search {
    const char *name;
    char pmu[PMU_NAME_MAX];
};

static int match_bare_name(const char *pmu, const char *alias, void *context)
{
    struct bare_search *search = context;

    if (!text_same(alias, search->name))
        return 0;

    char family[PMU_NAME_MAX];
    name_family(family, pmu);
    if (search->pmu[0] && strcmp(search->pmu, family) != 0)
        return fail(TALLY_EMODIFIER, "several PMUs have it; choose one, such as %s/%s/ or %s/%s/",
                    search->pmu, alias, family, alias);
    text_copy(search->pmu, sizeof search->pmu, family);
    return 0;
}

static int parse_bare_name(char *name, struct parsed_event *parsed)
{
    char *modifiers = spec_cut(name);
    struct bare_search search = { .name = name };
    int result = visit_aliases(match_bare_name, &search);

    if (result < 0)
        return result;
    return search.pmu[0] ? pmu_event_encode(parsed, search.pmu, name, modifiers) : TALLY_ENOEVENT;
}

int pmu_event_parse(char *name, struct parsed_event *parsed)
{
    char *rest = name;
    const char *pmu = strsep(&rest, "/");
    const char *terms = strsep(&rest, "/");

    if (!terms)
        return parse_bare_name(name, parsed);
    if (!rest)
        return fail(TALLY_EMODIFIER, "a slash is missing at its end, as in cpu/event=0x3c/");
    if (*rest == ':')
        rest++;
    return pmu_event_encode(parsed, pmu, terms, *rest ? rest : NULL);
}

struct listing {
    tally_event_visitor *visit;
    void *context;
    char first_box[PMU_NAME_MAX]; /* of the family that is being listed */
};

static int list_alias(const char *pmu, const char *alias, void *context)
{
    struct listing *listing = context;
    char family[PMU_NAME_MAX];
    char name[EVENT_NAME_MAX + 1];
    char terms[TERMS_TEXT_MAX];
    char description[2 * TERMS_TEXT_MAX];

    text_copy(family, sizeof family, pmu);
    if (!pmu_is_core(pmu))
        name_family(family, pmu);
    if (strlen(family) != pmu_family_length(listing->first_box) ||
        !text_after(listing->first_box, family))
        text_copy(listing->first_box, sizeof listing->first_box, pmu);
    if (strcmp(listing->first_box, pmu) != 0)
        return 0;

    bool is_shared = !pmu_is_core(pmu) && sys_exists(PMU_FOLDER "/%s/cpumask", pmu);
    sys_read(terms, sizeof terms, PMU_FOLDER "/%s/events/%s", pmu, alias);
    snprintf(name, sizeof name, "%s/%s/", family, alias);
    snprintf(description, sizeof description, "The kernel's name for %s/%s/", family, terms);
    return listing->visit(
        &(struct tally_listed_event){ name, description, TALLY_KIND_PMU, false, is_shared },
        listing->context);
}

int pmu_event_list(tally_event_visitor *visit, void *context)
{
    return visit_aliases(list_alias, &(struct listing){ visit, context });
}
