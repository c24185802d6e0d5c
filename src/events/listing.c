/* Lists the events of all sources, or of one. */
#include "base/error.h"
#include "base/guest/guest.h"
#include "base/text/text.h"
#include "events/metrics.h"
#include "events/presets.h"
#include "sources/registry.h"

struct program_visitor {
    tally_event_visitor *visit;
    void *context;
};

static int call_program(const struct tally_listed_event *event, void *context)
{
    const struct program_visitor *visitor = context;
    bool has_stepped_out = guest_step_out();
    int result = visitor->visit(event, visitor->context);

    guest_step_in(has_stepped_out);
    return result;
}

int tally_event_list(unsigned kinds, tally_event_visitor *visitor, void *program_context)
{
    tally_event_visitor *visit = call_program;
    void *context = &(struct program_visitor){ visitor, program_context };

    if (!visitor)
        return fail(TALLY_EINVAL, "tally_event_list: the visitor is NULL");

    GUEST_CALL;
    int result = 0;

    for (size_t i = 0; all_sources[i] && result == 0; i++)
        if (all_sources[i]->list)
            result = all_sources[i]->list(kinds, visit, context);
    if (result == 0 && kinds & TALLY_KIND_PRESET)
        result = presets_list(visit, context);
    return result == 0 && kinds & TALLY_KIND_METRIC ? metrics_list(visit, context) : result;
}

/* TALLY_ENOEVENT if the listing is not of this source. */
static int list_source(const struct source *source, const struct source_listing *listing)
{
    if (source->list_named)
        return source->list_named(listing);
    if (text_same(listing->name, source->name))
        return source->list(TALLY_KIND_ALL, listing->visit, listing->context);
    return TALLY_ENOEVENT;
}

static int list_chip(struct source_listing *listing)
{
    const struct source *const *source = all_sources;

    while (*source && !(*source)->has_chips)
        source++;
    if (!*source)
        return fail(TALLY_EINVAL, "no source has chips");
    if (listing->name && !text_same(listing->name, (*source)->name))
        return fail(TALLY_EINVAL, "only the source %s has chips", (*source)->name);
    listing->name = (*source)->name;
    return list_source(*source, listing);
}

int tally_source_list(const char *source, const char *chip, tally_event_visitor *visit,
                      void *context)
{
    if ((!source && !chip) || !visit)
        return fail(TALLY_EINVAL, "%s: an argument is NULL", __func__);

    GUEST_CALL;
    struct source_listing listing = { source, chip, call_program,
                                      &(struct program_visitor){ visit, context } };
    char names[SOURCE_NAMES_MAX];

    if (chip)
        return list_chip(&listing);
    for (const struct source *const *each = all_sources; *each; each++) {
        int result = list_source(*each, &listing);

        if (result != TALLY_ENOEVENT)
            return result;
    }
    return fail(TALLY_ENOEVENT, "there is no source '" NAME_FORMAT "'; there are %s", source,
                registry_join_names(names));
}
