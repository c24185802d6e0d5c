#include "events/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/guest.h"
#include "base/locks.h"
#include "base/table.h"
#include "events/formula.h"
#include "events/presets.h"
#include "events/suggest.h"

/* A forked child keeps it. */
static struct table catalog;

static int resolve(const char *name, struct tally_event *event)
{
    error_set("%s", "");

    int result = presets_resolve(name, event);
    for (size_t i = 0; all_sources[i] && result == TALLY_ENOEVENT; i++)
        result = all_sources[i]->resolve(name, event);
    return result;
}

int catalog_find_locked(const struct tally_event **event, const char *name)
{
    size_t length = strnlen(name, EVENT_NAME_MAX + 1);

    if (length > EVENT_NAME_MAX)
        return fail(TALLY_EINVAL, "the name is longer than %d bytes", EVENT_NAME_MAX);
    *event = table_get(&catalog, name);
    if (*event)
        return 0;

    struct tally_event *found = malloc(sizeof *found + length + 1);
    if (!found)
        return fail_no_memory();

    int result = resolve(name, found);
    if (result == 0) {
        found->name = memcpy(found + 1, name, length + 1);
        if (!table_put(&catalog, found->name, found))
            result = fail_no_memory();
    }
    if (result < 0)
        free(found);
    else
        *event = found;
    return result;
}

int tally_event_find(const struct tally_event **event, const char *name)
{
    if (!event || !name)
        return fail(TALLY_EINVAL, "tally_event_find: the %s is NULL", event ? "name" : "result");

    GUEST_CALL;
    *event = NULL;
    lock(LOCK_CATALOG);

    int result = catalog_find_locked(event, name);
    unlock(LOCK_CATALOG);
    if (result == TALLY_ENOEVENT)
        suggest_explain_unknown(name);
    if (result < 0)
        error_set("cannot count '" NAME_FORMAT "': %s", name, tally_last_error());
    return result;
}

int tally_event_list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    if (!visit)
        return fail(TALLY_EINVAL, "tally_event_list: the visitor is NULL");

    GUEST_CALL;
    int result = 0;

    for (size_t i = 0; all_sources[i] && result == 0; i++)
        result = all_sources[i]->list(kinds, visit, context);
    return result == 0 && kinds & TALLY_KIND_PRESET ? presets_list(visit, context) : result;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

const char *tally_event_name(const struct tally_event *event)
{
    return event ? event->name : "";
}

const char *tally_event_description(const struct tally_event *event)
{
    return event ? or_empty(event->description) : "";
}

const char *tally_event_note(const struct tally_event *event)
{
    return event ? or_empty(event->note) : "";
}

const char *tally_event_unit(const struct tally_event *event)
{
    return event ? or_empty(event->unit) : "";
}

double tally_event_scale(const struct tally_event *event)
{
    return event ? event->scale : 0;
}

enum tally_kind tally_event_kind(const struct tally_event *event)
{
    return event ? event->kind : 0;
}

const char *tally_event_formula(const struct tally_event *event)
{
    return event && event->formula ? event->formula->text : "";
}

const struct tally_event *tally_event_term(const struct tally_event *event, size_t index)
{
    return event && index < event->term_count ? event->terms[index] : NULL;
}
