/* What callers can ask of an event. */
#include "events/event.h"

#include "base/error.h"
#include "base/guest/guest.h"
#include "formula/formula.h"

int tally_event_write(const struct tally_event *event, int64_t count)
{
    if (!event)
        return fail(TALLY_EINVAL, "%s: the event is NULL", __func__);

    GUEST_CALL;
    int result = event->source && event->source->write ? event->source->write(event, count)
                                                       : TALLY_EUNSUPPORTED;

    return result == 0
               ? 0
               : fail(result, "cannot set '" NAME_FORMAT "': %s", event->name,
                      result == TALLY_EUNSUPPORTED ? "it is no setting" : tally_last_error());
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

bool tally_event_is_machine_wide(const struct tally_event *event)
{
    return event && event->is_machine_wide;
}

bool tally_event_is_gauge(const struct tally_event *event)
{
    return event && event->is_gauge;
}

const char *tally_event_formula(const struct tally_event *event)
{
    return event && event->formula ? event->formula->text : "";
}

const struct tally_event *tally_event_term(const struct tally_event *event, size_t index)
{
    return event && index < event->term_count ? event->terms[index] : NULL;
}
