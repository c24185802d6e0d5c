/* tally list --presets and --cpu: what Tally's own tables say of a CPU, present or not. */
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"
#include "cli/cli.h"
#include "cli/listing.h"
#include "os/machine/cores.h"
#include "pmu_tables/expansion.h"

struct table_listing {
    struct listing *listing;
    const struct cpu_model *model;
    const char *pmu; /* of one kind of core among several, or NULL */
};

/* The names in braces, each once. */
static void put_operands(struct json_writer *json, const char *formula)
{
    json_begin_array(json, "native");
    for (const char *at = formula; (at = strchr(at, '{')); at++) {
        size_t length = strcspn(at, "}") + 1;

        if (memmem(formula, (size_t)(at - formula), at, length))
            continue;

        char *name = must_have(strndup(at + 1, length - 2));
        json_put_string(json, NULL, name);
        free(name);
    }
    json_end_array(json);
}

/* Without braces, and without the brackets around the whole. For free(). */
static char *readable_formula(const char *formula)
{
    size_t bracket = formula[0] == '(';
    char *text = must_have(calloc(strlen(formula) + 1, 1));

    for (size_t i = bracket, length = 0; i + bracket < strlen(formula); i++)
        if (formula[i] != '{' && formula[i] != '}')
            text[length++] = formula[i];
    return text;
}

static void print_definition(struct listing *listing, const char *formula,
                             const struct availability *found)
{
    char *text = readable_formula(formula);

    if (listing->options.as_json) {
        json_put_string(&listing->json, "formula", text);
        put_operands(&listing->json, formula);
    } else {
        printf("      = %s\n", text);
        if (found->status == 0 && found->remark[0])
            printf("      note: %s\n", found->remark);
    }
    free(text);
}

static int visit_preset(const struct tally_listed_event *preset, void *context)
{
    const struct table_listing *self = context;
    struct expansion expansion = { .model = self->model };
    struct tally_listed_event event = *preset;
    struct availability found = { 0 };
    char name[2 * PMU_NAME_MAX];

    snprintf(name, sizeof name, "{%s}", preset->name);

    bool is_defined = expand(&expansion, name);
    if (self->pmu) {
        snprintf(name, sizeof name, "%s/%s/", self->pmu, preset->name);
        event.name = name;
    }
    if (!listing_matches(self->listing, &event))
        return 0;
    if (self->listing->options.cpu) {
        found.status = is_defined ? 0 : TALLY_EUNSUPPORTED;
        text_copy(found.remark, sizeof found.remark,
                  is_defined || *expansion.note ? expansion.note : "this CPU has no event for it");
    } else {
        found = availability_of(event.name);
    }
    if (!listing_begin_event(self->listing, &event, &found))
        return 0;
    if (is_defined)
        print_definition(self->listing, expansion.text, &found);
    listing_end_event(self->listing);
    return 0;
}

static void list_native(struct listing *listing, const struct cpu_model *model)
{
    for (const struct cpu_row *row = model->rows; row < model->rows + model->row_count; row++) {
        struct tally_listed_event event = { row->name, row->remark, TALLY_KIND_NATIVE };

        if (cpu_find_event(model, row->name) != row || !listing_matches(listing, &event))
            continue;
        listing_begin_event(listing, &event, &(struct availability){ 0 });
        if (listing->options.as_json) {
            char *config = must_format("0x%s", row->definition);

            json_put_string(&listing->json, "config", config);
            json_put_string(&listing->json, "also_called", row->aliases);
            free(config);
        } else {
            printf("      = r%s\n", row->definition);
        }
        listing_end_event(listing);
    }
}

static int log_unknown_cpu(const char *name)
{
    char known[1024] = "";

    for (size_t i = 0, used = 0; cpu_model_name(i); i++, used = strlen(known))
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", cpu_model_name(i));
    return log_error("there is no table for a CPU '%.100s'; there are: %s", name, known);
}

static int list_absent_cpu(struct listing *listing)
{
    struct table_listing self = { listing, cpu_model_named(listing->options.cpu) };

    if (!self.model)
        return log_unknown_cpu(listing->options.cpu);
    tally_event_list(TALLY_KIND_PRESET, visit_preset, &self);
    if (!listing->options.shows_presets_only)
        list_native(listing, self.model);
    listing_end(listing);
    return 0;
}

int list_tables(struct listing *listing)
{
    const struct cores *cores;

    if (listing->options.cpu)
        return list_absent_cpu(listing);

    int result = cores_get(&cores);
    if (result < 0)
        return log_error("cannot tell which CPU this is: %s", strerror(-result));
    for (const struct core_kind *kind = cores->kinds; kind < cores->kinds + cores->count; kind++) {
        struct table_listing self = { listing, must_have((void *)cpu_model_of_id(kind->id)),
                                      cores->is_hybrid ? kind->pmu : NULL };

        tally_event_list(TALLY_KIND_PRESET, visit_preset, &self);
    }
    listing_end(listing);
    return 0;
}
