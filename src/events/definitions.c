#include "events/definitions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "events/derive.h"

/* For exists(), during definitions_find(). A lack of memory or descriptors is kept as an error, so
 * that it is not taken for the absence of an event. */
static event_lookup *lookup;
static int lookup_error;

static bool exists(const char *name)
{
    const struct tally_event *event;
    int result = lookup(&event, name);

    if (result == TALLY_ENOMEM || result == TALLY_ESYSTEM)
        lookup_error = result;
    return result == 0 && !event->absence;
}

static bool expand_for(struct expansion *expansion, const struct cpu_model *model, const char *pmu,
                       const char *formula, bool keeps_counts)
{
    expansion->model = model;
    expansion->pmu = pmu;
    expansion->keeps_counts = keeps_counts;
    expansion->exists = exists;
    return expand(expansion, formula);
}

static int add_kind(struct definitions *found, const struct core_kind *kind, const char *formula,
                    bool keeps_counts)
{
    const struct cpu_model *model = cpu_model_of_id(kind->id);
    struct expansion *expansion = &found->items[found->count].on_kind;
    bool is_first = found->count == 0;

    if (!model)
        return fail_no_memory();
    if (found->are_alike)
        found->are_alike =
            expand_for(is_first ? &found->common : expansion, model, NULL, formula, keeps_counts) &&
            (is_first || strcmp(expansion->text, found->common.text) == 0);

    bool is_defined = found->are_alike;
    if (found->cores->is_hybrid)
        is_defined = expand_for(expansion, model, kind->pmu, formula, keeps_counts);
    else
        expansion->note = found->common.note;
    found->items[found->count].kind = kind;
    found->items[found->count++].is_defined = is_defined;
    found->defined_count += is_defined;
    found->are_alike &= is_defined;
    return 0;
}

struct definitions *definitions_find(const char *formula, const struct core_kind *kind,
                                     bool keeps_counts, event_lookup *find, int *error)
{
    const struct cores *cores;
    int result = cores_get(&cores);

    if (result < 0) {
        *error = fail_errno(-result, "cannot tell which CPU this is");
        return NULL;
    }

    /* Most of it is never touched. */
    struct definitions *found = malloc(sizeof *found);
    if (!found) {
        *error = fail_no_memory();
        return NULL;
    }
    found->cores = cores;
    found->count = found->defined_count = 0;
    found->are_alike = !kind || !cores->is_hybrid;
    lookup = find;
    lookup_error = 0;
    for (size_t i = 0; i < cores->count && result == 0; i++)
        if (!kind || kind == &cores->kinds[i])
            result = add_kind(found, &cores->kinds[i], formula, keeps_counts);
    if (result == 0 && lookup_error < 0)
        result = fail(lookup_error, "cannot read sysfs: memory or descriptors ran out");
    *error = result;
    if (result == 0)
        return found;
    free(found);
    return NULL;
}

int definitions_modify(struct tally_event *event, const char *name, const struct core_kind *kind,
                       const char *modifiers, event_lookup *find)
{
    char plain_name[EVENT_NAME_MAX + 1];
    const struct tally_event *plain;

    snprintf(plain_name, sizeof plain_name, "%s%s%s%s", kind ? kind->pmu : "", kind ? "/" : "",
             name, kind ? "/" : "");

    int result = find(&plain, plain_name);
    return result < 0 ? result : derive_with_modifiers(event, plain, modifiers, find);
}
