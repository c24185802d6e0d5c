#include "events/presets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"
#include "events/definitions.h"
#include "events/derive.h"

static const struct preset {
    const char *name;
    const char *description;
} presets[] = {
#define ROW(name, topics, title, description) { name, description },
#include "presets.inc"
#undef ROW
};

/* If the program runs on a kind that has no formula, the sum is known to be short. */
static void write_sum(FILE *text, const struct definitions *found, struct tally_event *event)
{
    for (size_t i = found->defined_count; i < found->count; i++)
        fputs("partial(", text);
    for (size_t i = 0, written = 0; i < found->count; i++) {
        if (!found->items[i].is_defined)
            continue;
        fprintf(text, "%s%s", written++ ? " + " : "", found->items[i].on_kind.text);
        if (!event->note || !*event->note)
            event->note = found->items[i].on_kind.note;
    }
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].is_defined)
            continue;
        fprintf(text, ", {%s/instructions/})", found->items[i].kind->pmu);
        event->note = found->items[i].kind->absence_note;
    }
}

static int derive_sum(struct tally_event *event, const struct definitions *found,
                      event_lookup *find)
{
    char *sum = NULL;
    size_t size;
    FILE *text = open_memstream(&sum, &size);

    if (text)
        write_sum(text, found, event);

    bool is_written = text && !(ferror(text) | fclose(text)) && sum;
    int result = is_written ? derive(event, sum, NULL, 0, find) : fail_no_memory();
    free(sum);
    return result;
}

static int resolve_plain(const char *row_name, const char *description,
                         const struct core_kind *kind, struct tally_event *event,
                         event_lookup *find)
{
    char formula[EVENT_NAME_MAX + 3];
    int result;

    snprintf(formula, sizeof formula, "{%s}", row_name);
    *event =
        (struct tally_event){ .description = description, .scale = 1, .kind = TALLY_KIND_PRESET };

    struct definitions *found = definitions_find(formula, kind, false, find, &result);
    if (!found)
        return result;
    if (found->are_alike || found->defined_count == 0)
        event->note = found->items[0].on_kind.note;
    if (found->are_alike)
        result = derive(event, found->common.text, NULL, 0, find);
    else if (found->defined_count > 0)
        result = derive_sum(event, found, find);
    free(found);
    return result;
}

int presets_resolve(const char *name, const struct core_kind *kind, struct tally_event *event,
                    event_lookup *find)
{
    const char *count = text_after(name, COUNT_PREFIX);

    if (count && !strpbrk(count, "{}/:"))
        return resolve_plain(count, NULL, kind, event, find);
    for (size_t i = 0; i < LENGTH(presets) && text_after(name, "PAPI_"); i++) {
        const char *modifiers = text_after(name, presets[i].name);

        if (modifiers && !*modifiers)
            return resolve_plain(presets[i].name, presets[i].description, kind, event, find);
        if (modifiers && *modifiers == ':')
            return definitions_modify(event, presets[i].name, kind, modifiers, find);
    }
    return TALLY_ENOEVENT;
}

int presets_list(tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (size_t i = 0; i < LENGTH(presets) && result == 0; i++)
        result = visit(&(struct tally_listed_event){ presets[i].name, presets[i].description,
                                                     TALLY_KIND_PRESET, false },
                       context);
    return result;
}
