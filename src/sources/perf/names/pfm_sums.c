/* libpfm4 gives each name one PMU. A name that does not choose one means all that have the event.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"
#include "pmu_tables/tables.h"
#include "sources/perf/names/parsers.h"

/* Its encoding may differ from one kind to the next. */
static int parse_on_kinds(const char *name, struct parsed_event *parsed, const struct cores *cores)
{
    for (const struct core_kind *kind = cores->kinds; kind < cores->kinds + cores->count; kind++) {
        const struct cpu_model *model = cpu_model_of_id(kind->id);
        struct parsed_event one = { .event = parsed->event };
        char qualified[EVENT_NAME_MAX + PMU_NAME_MAX];

        if (!model)
            return fail_no_memory();

        const char *after_model = text_after(name, model->name);
        parsed->has_chosen_kind = strstr(name, "::");
        if (parsed->has_chosen_kind && !(after_model && text_after(after_model, "::")))
            continue;
        snprintf(qualified, sizeof qualified, "%s%s", model->name,
                 parsed->has_chosen_kind ? "" : "::");
        text_copy(qualified + strlen(qualified), EVENT_NAME_MAX,
                  parsed->has_chosen_kind ? after_model : name);

        int result = pfm_parse_one(qualified, &one);
        if (result == TALLY_ENOMEM || result == TALLY_ESYSTEM)
            return result;
        if (result < 0)
            continue;
        one.spec.kind = kind;
        one.spec.attr.type = kind->type;
        parsed->event = one.event;
        result = spec_add(parsed, &one.spec);
        if (result < 0)
            return result;
    }
    parsed->has_chosen_kind &= parsed->spec_count > 0;
    return 0;
}

static int spread_over_boxes(struct parsed_event *parsed)
{
    struct perf_spec spec = parsed->spec;
    struct pmu_list boxes;
    char family[PMU_NAME_MAX];

    text_copy(family, pmu_family_length(spec.shared_pmu) + 1, spec.shared_pmu);

    int result = pmu_find_all(&boxes, family);
    if (result < 0)
        return fail_errno(-result, "cannot read sysfs");
    for (size_t i = 0; i < boxes.count && result == 0; i++) {
        result = spec_set_pmu(&spec, &boxes.items[i]);
        if (result == 0)
            result = spec_add(parsed, &spec);
    }
    free(boxes.items);
    return result;
}

/* skx_unc_imc::EVENT is all the boxes that skx_unc_imc0::EVENT is the first of. */
static int parse_for_first_box(const char *name, const char *colons, struct parsed_event *parsed)
{
    char first[EVENT_NAME_MAX + 2];

    snprintf(first, sizeof first, "%.*s0%s", (int)(colons - name), name, colons);

    int result = pfm_parse_one(first, parsed);
    return result == 0 && !parsed->spec.shared_pmu[0] ? TALLY_ENOEVENT : result;
}

int pfm_parse(char *name, struct parsed_event *parsed)
{
    const char *colons = strstr(name, "::");
    const struct cores *cores;
    int result = 0;

    /* libpfm4 would stop at a comma, and count something else than was asked. */
    if (strpbrk(name, ",/"))
        return TALLY_ENOEVENT;
    if (pmu_count_core_kinds() > 1 && (result = spec_get_cores(&cores)) == 0)
        result = parse_on_kinds(name, parsed, cores);
    if (result < 0 || parsed->spec_count > 0)
        return result;

    bool names_one_box = colons != NULL;
    result = pfm_parse_one(name, parsed);
    if (result == TALLY_ENOEVENT && colons) {
        names_one_box = false;
        result = parse_for_first_box(name, colons, parsed);
    }
    return result == 0 && parsed->spec.shared_pmu[0] && !names_one_box ? spread_over_boxes(parsed)
                                                                       : result;
}
