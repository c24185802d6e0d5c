/* What callers can ask of a set. */
#include "count/set.h"

#include "base/guest/guest.h"

int set_check(const struct tally_set *set, const char *call)
{
    if (!set)
        return fail(TALLY_EINVAL, "%s: the set is NULL", call);
    if (set->body.life == SET_FREE)
        return fail(TALLY_EINVAL, "%s: the set has been closed", call);
    return 0;
}

void set_name_error(const struct tally_set *set, size_t term, const char *verb)
{
    for (size_t m = 0; m < set->body.member_count; m++) {
        const struct member *member = &set->body.members[m];

        for (size_t i = 0; i < member->term_count; i++) {
            if (member->terms[i] == term) {
                error_set("cannot %s '" NAME_FORMAT "': %s", verb, member->event->name,
                          tally_last_error());
                return;
            }
        }
    }
}

size_t tally_set_size(const struct tally_set *set)
{
    return set && set->body.life != SET_FREE ? set->body.member_count : 0;
}

bool tally_set_is_running(const struct tally_set *set)
{
    return set && set_is_running(set);
}

bool tally_set_reads_in_user_space(const struct tally_set *set)
{
    return tally_set_size(set) > 0 && set->body.reads_in_user_space;
}

bool tally_set_is_intact(const struct tally_set *set)
{
    KEEP_ERRNO;

    if (!set || set->body.life != SET_OPEN)
        return false;
    for (struct meter *meter = set->body.meters; meter; meter = meter->next)
        if (meter->ops->is_intact && !meter->ops->is_intact(meter))
            return false;
    return true;
}

const struct tally_event *tally_set_event(const struct tally_set *set, size_t index)
{
    return index < tally_set_size(set) ? set->body.members[index].event : NULL;
}

/* The event's first term that failed, or else its first with a note, or else its last. */
static const struct term *representative_term(const struct tally_set *set, size_t index)
{
    const struct member *member = &set->body.members[index];
    const struct term *found = &set->body.terms[member->terms[0]];

    for (size_t i = 1; i < member->term_count && found->status == 0; i++) {
        const struct term *term = &set->body.terms[member->terms[i]];

        if (term->status < 0 || (!found->note && !found->event->is_machine_wide))
            found = term;
    }
    return found;
}

int tally_set_status(const struct tally_set *set, size_t index)
{
    if (index >= tally_set_size(set))
        return fail(TALLY_EINVAL, "%s: the set is closed, or has no event %zu", __func__, index);
    return representative_term(set, index)->status;
}

const char *tally_set_source(const struct tally_set *set, size_t index)
{
    const struct term *term = index < tally_set_size(set) ? representative_term(set, index) : NULL;

    if (!term || term->status < 0)
        return "";
    return term->event->family ? term->event->family : term->event->source->name;
}

const char *tally_set_loss(const struct tally_set *set, size_t index)
{
    return index < tally_set_size(set) && set->body.members[index].loss
               ? set->body.members[index].loss
               : "";
}

const char *tally_set_environment(const struct tally_set *set, size_t index)
{
    const struct meter_ops *asked = NULL;

    /* The meters of a source are neighbours, and have the same settings. */
    for (const struct meter *meter = tally_set_size(set) ? set->body.meters : NULL; meter;
         meter = meter->next) {
        const char *setting;

        if (!meter->ops->environment || meter->ops == asked)
            continue;
        for (size_t i = 0; (setting = meter->ops->environment(meter, i)); i++) {
            asked = meter->ops;
            if (index-- == 0)
                return setting;
        }
    }
    return NULL;
}

const char *tally_set_note(const struct tally_set *set, size_t index)
{
    if (index >= tally_set_size(set))
        return "";

    const struct term *term = representative_term(set, index);
    if (term->status < 0)
        return term->reason;

    const char *own = tally_event_note(set->body.members[index].event);
    if (term->note)
        return term->note;
    return *own || !term->event->is_machine_wide ? own : tally_event_note(term->event);
}
