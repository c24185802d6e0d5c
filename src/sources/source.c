#include "sources/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

void plan_add(struct plan *plan, struct meter *meters)
{
    *plan->end = meters;
    while (*plan->end)
        plan->end = &(*plan->end)->next;
}

int plan_reject(struct plan *plan, size_t term, int error, bool may_substitute)
{
    struct term *rejected = &plan->terms[term];
    bool is_about_event = error != TALLY_ENOMEM && error != TALLY_ESYSTEM &&
                          error != TALLY_ENOTARGET && error != TALLY_EINVAL;

    plan->failed_term = term;
    if (!is_about_event)
        return error;

    /* The user can do something about the first refusal, and nothing about the substitute's. */
    if (rejected->event != rejected->asked) {
        error = fail(rejected->first_error, "%s", rejected->reason);
    } else {
        rejected->first_error = error;
        rejected->reason = strdup(tally_last_error());
        if (!rejected->reason)
            return fail_no_memory();
    }
    if (may_substitute && rejected->event->substitute) {
        rejected->event = rejected->event->substitute;
        return 0;
    }
    rejected->status = error;
    return plan->options->partial ? 0 : error;
}

static int open_each(struct plan *plan)
{
    for (size_t term = 0; term < plan->term_count; term++) {
        int result = plan_wants(plan, term) ? plan->source->open_term(plan, term) : 0;

        if (result < 0 && (result = plan_reject(plan, term, result, false)) < 0)
            return result;
    }
    return 0;
}

int plan_open_source(struct plan *plan, const struct source *source)
{
    plan->source = source;
    for (size_t term = 0; term < plan->term_count; term++)
        if (plan_wants(plan, term))
            return source->open ? source->open(plan) : open_each(plan);
    return 0;
}

int source_note_absence(struct tally_event *event, int error)
{
    if (error != TALLY_EUNSUPPORTED && error != TALLY_EPERM && error != TALLY_ECOUNTERS)
        return error;
    event->absence = error;
    event->note = strdup(tally_last_error());
    return event->note ? 0 : fail_no_memory();
}
