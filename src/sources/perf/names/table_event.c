/* The events of Tally's own CPU tables, which need no libpfm4. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pmu_tables/tables.h"
#include "sources/perf/names/parsers.h"

int table_parse(char *name, struct parsed_event *parsed)
{
    const char *modifiers = spec_cut(name);
    const struct cores *cores;
    int result = spec_get_cores(&cores);

    for (size_t i = 0; result == 0 && i < cores->count; i++) {
        const struct cpu_model *model = cpu_model_of_id(cores->kinds[i].id);
        const struct cpu_row *row = model ? cpu_find_event(model, name) : NULL;

        if (!model)
            return fail_no_memory();
        if (!row)
            continue;

        struct perf_event_attr attr = { .config = strtoull(row->definition, NULL, 16) };
        result = spec_add_native(parsed, &cores->kinds[i], &attr, modifiers);
        parsed->event.description = row->remark;
    }
    return result == 0 && parsed->spec_count == 0 ? TALLY_ENOEVENT : result;
}

static bool is_first_with(const struct cpu_model *const *models, size_t index,
                          const struct cpu_row *row)
{
    for (size_t earlier = 0; earlier < index; earlier++)
        if (cpu_find_event(models[earlier], row->name))
            return false;
    return cpu_find_event(models[index], row->name) == row;
}

int table_list(tally_event_visitor *visit, void *context)
{
    const struct cpu_model *models[CORE_KINDS_MAX];
    const struct cores *cores;
    int result = spec_get_cores(&cores);

    for (size_t i = 0; result == 0 && i < cores->count; i++) {
        models[i] = cpu_model_of_id(cores->kinds[i].id);
        if (!models[i])
            return fail_no_memory();
        for (size_t at = 0; result == 0 && at < models[i]->row_count; at++) {
            const struct cpu_row *row = &models[i]->rows[at];

            if (is_first_with(models, i, row))
                result =
                    visit(&(struct tally_listed_event){ row->name, row->remark, TALLY_KIND_NATIVE },
                          context);
        }
    }
    return result;
}
