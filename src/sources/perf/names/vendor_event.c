/* Events by their names in vendors' files. As in libpfm4, a colon may stand for the dot. */
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"
#include "pmu_tables/vendor_events.h"
#include "sources/perf/names/parsers.h"

/* Finds the longest known name that begins the text. The rest is modifiers. */
static const struct vendor_event *find(const struct vendor_events *events, const char *name,
                                       const char **modifiers)
{
    char dotted[EVENT_NAME_MAX + 1];

    for (size_t length = strlen(name); length > 0; length--) {
        if (name[length] != ':' && name[length] != '\0')
            continue;
        text_copy(dotted, length + 1, name);
        *modifiers = name[length] ? name + length + 1 : NULL;

        const struct vendor_event *found = name_map_get(&events->by_name, dotted);
        for (char *colon = dotted; !found && (colon = strchr(colon, ':'));)
            *colon = '.';
        if (found || (found = name_map_get(&events->by_name, dotted)))
            return found;
    }
    return NULL;
}

static int parse_uncore(const struct vendor_event *found, const char *modifiers,
                        struct parsed_event *parsed)
{
    char *unit;
    int result = pmu_event_encode(parsed, found->pmu, found->terms, modifiers);

    if (result < 0)
        return result == TALLY_ENOEVENT ? TALLY_EUNSUPPORTED : result;

    double scale = text_to_double(found->scale_and_unit, &unit);
    if (scale > 0) {
        parsed->event.scale = scale;
        text_copy(parsed->spec.unit, sizeof parsed->spec.unit, unit);
    }
    parsed->event.kind = TALLY_KIND_NATIVE;
    return 0;
}

int vendor_parse(char *name, struct parsed_event *parsed)
{
    const struct vendor_events *events;
    const char *modifiers;
    int result = vendor_events_get(&events);
    const struct vendor_event *found = result == 0 ? find(events, name, &modifiers) : NULL;

    if (!found)
        return result < 0 ? result : TALLY_ENOEVENT;
    for (const struct vendor_event *each = found; each; each = each->same_name)
        if (each->obstacle)
            return fail(TALLY_EUNSUPPORTED, "%s", each->obstacle);
    if (!found->kind)
        result = parse_uncore(found, modifiers, parsed);
    for (const struct vendor_event *each = found; each && each->kind && result == 0;
         each = each->same_name) {
        struct perf_event_attr attr = { .config = each->config, .config1 = each->config1 };

        result = spec_add_native(parsed, each->kind, &attr, modifiers);
    }
    parsed->event.description = found->description;
    return result;
}

int vendor_list(tally_event_visitor *visit, void *context)
{
    const struct vendor_events *events;
    int result = vendor_events_get(&events);

    for (const struct vendor_event *event = events->first; event && result == 0;
         event = event->next)
        if (name_map_get(&events->by_name, event->name) == event)
            result = visit(&(struct tally_listed_event){ event->name, event->description,
                                                         TALLY_KIND_NATIVE, false, !event->kind },
                           context);
    return result;
}
