/* Opens and closes sets, and answers questions about them. */
#include "count/set.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/guest.h"
#include "count/options.h"
#include "count/overflow.h"
#include "count/pool.h"
#include "count/window.h"
#include "events/derive.h"
#include "formula/formula.h"
#include "os/tasks.h"

int set_check(const struct tally_set *set, const char *call)
{
    if (!set)
        return fail(TALLY_EINVAL, "%s: the set is NULL", call);
    if (set->body.life == SET_FREE)
        return fail(TALLY_EINVAL, "%s: the set has been closed", call);
    return 0;
}

/* A preset that this CPU lacks stands for itself, and fails. */
static size_t count_needed_terms(const struct tally_event *event)
{
    return event->term_count ? event->term_count : 1;
}

static const struct tally_event *needed_term(const struct tally_event *event, size_t index)
{
    return event->term_count ? event->terms[index] : event;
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

/* ---- Meters ---- */

static void reset_term(struct term *term)
{
    free(term->reason);
    *term = (struct term){
        .asked = term->asked, .event = term->asked, .period = term->period, .team = term->team
    };
}

static void reset_terms(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.term_count; i++)
        reset_term(&set->body.terms[i]);
}

static bool has_term_of(const struct plan *plan, const struct source *source)
{
    for (size_t i = 0; i < plan->term_count; i++)
        if (plan_wants(plan, i, source))
            return true;
    return false;
}

static int run_plan(struct plan *plan)
{
    int result = 0;

    for (size_t i = 0; i < plan->term_count && result == 0; i++)
        if (plan_wants(plan, i, NULL))
            result = plan_reject(plan, i, derive_fail_undefined(plan->terms[i].event), false);
    for (size_t i = 0; all_sources[i] && result == 0; i++)
        if (has_term_of(plan, all_sources[i]))
            result = all_sources[i]->open(plan);
    return result;
}

static bool is_plain(const struct tally_set *set)
{
    const struct meter *meter = set->body.meters;

    if (!meter || meter->next || !meter->ops->grant_access || set->body.overflow ||
        meter->count != set->body.member_count)
        return false;
    for (size_t i = 0; i < meter->count; i++) {
        const struct member *member = &set->body.members[i];
        const struct formula *formula = member->event->formula;

        if ((formula && formula->step_count != 1) || member->terms[0] != meter->terms[i])
            return false;
    }
    return true;
}

static int make_parts(struct tally_set *set)
{
    size_t count = 0;

    for (const struct meter *meter = set->body.meters; meter; meter = meter->next)
        count++;
    set->body.parts = count <= 1 ? &set->first_part : malloc(count * sizeof *set->body.parts);
    if (!set->body.parts)
        return fail_no_memory();
    /* Writing to every part now keeps page faults out of the first window. */
    for (struct meter *meter = set->body.meters; meter; meter = meter->next)
        set->body.parts[set->body.part_count++] = (struct part){ .meter = meter };
    set->body.is_plain = is_plain(set);
    return 0;
}

static bool may_form_teams(const struct tally_set *set)
{
    if (set->body.options.exact || set->body.overflow || set->body.terms[0].team > 0)
        return false;
    for (size_t i = 0; i < set->body.member_count; i++)
        if (set->body.members[i].term_count > 1)
            return true;
    return false;
}

/* Points the member to the terms from `begin` up to `end`, if they have all that it needs. */
static bool join_team(struct tally_set *set, struct member *member, size_t begin, size_t end)
{
    for (size_t i = 0; i < member->term_count; i++) {
        size_t term = begin;

        while (term < end && set->body.terms[term].asked != needed_term(member->event, i))
            term++;
        if (term == end)
            return false;
        member->terms[i] = (uint16_t)term;
    }
    return true;
}

static void find_team(struct tally_set *set, struct member *member)
{
    struct term *terms = set->body.terms;
    size_t count = set->body.term_count;

    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && terms[end].team == terms[begin].team)
            end++;
        if (join_team(set, member, begin, end))
            return;
    }
    for (size_t i = 0; i < member->term_count; i++)
        terms[set->body.term_count++] =
            (struct term){ .asked = needed_term(member->event, i), .team = (unsigned)count + 1 };
    join_team(set, member, count, set->body.term_count);
}

/* A ratio of counts from different times is a poor one, so terms are no longer shared, except with
 * a larger formula that has them all. */
static void form_teams(struct tally_set *set)
{
    reset_terms(set);
    set->body.term_count = 0;
    for (size_t size = TALLY_TERMS_MAX; size > 0; size--)
        for (size_t i = 0; i < set->body.member_count; i++)
            if (set->body.members[i].term_count == size)
                find_team(set, &set->body.members[i]);
}

static int try_open_meters(struct tally_set *set)
{
    struct plan plan = {
        .options = &set->body.options,
        .terms = set->body.terms,
        .term_count = set->body.term_count,
        .must_pause = set->body.overflow != NULL,
        .may_form_teams = may_form_teams(set),
        .end = &plan.meters,
    };

    /* A caller may hold on to the reasons of an open set's failures. */
    for (size_t i = 0; i < set->body.term_count; i++)
        if (!set->body.has_been_open || set->body.terms[i].status == 0)
            reset_term(&set->body.terms[i]);

    int result = run_plan(&plan);
    set->body.meters = plan.meters;
    if (result == PLAN_NEEDS_TEAMS) {
        set_close_meters(set, false);
        form_teams(set);
        return try_open_meters(set);
    }
    if (result == 0)
        result = make_parts(set);
    else if (result != TALLY_ENOTARGET)
        set_name_error(set, plan.failed_term, "count");
    if (result < 0)
        set_close_meters(set, false);
    return result;
}

static int open_meters(struct tally_set *set)
{
    int result = try_open_meters(set);

    /* The descriptors that ran out may be the ones kept for closed sets. */
    if (result == TALLY_ESYSTEM) {
        tally_release_idle_counters();
        result = try_open_meters(set);
    }
    if (result == 0)
        set->body.life = SET_OPEN;
    return result;
}

int set_open_meters(struct tally_set *set)
{
    set->body.opener = own_thread_id();
    set->body.has_been_open = false;
    set->body.misses_descendants = false;
    return open_meters(set);
}

/* New counters follow only the tasks that are created after them. */
static bool has_descendants(const struct tally_set_options *options)
{
    pid_t process = options->id ? options->id : getpid();

    if (!options->inherit && options->target != TALLY_TARGET_COMMANDS)
        return false;
    return tasks_count_children(process) != 0 ||
           (options->target == TALLY_TARGET_THREAD && tasks_count_threads(process) != 1);
}

int set_reopen_meters(struct tally_set *set)
{
    GUEST_CALL;
    struct tally_set_options *options = &set->body.options;
    bool follows_opener = options->target == TALLY_TARGET_COMMANDS ||
                          (options->target == TALLY_TARGET_THREAD && !options->id);
    int id = options->id;

    if (follows_opener && set->body.opener != own_thread_id()) {
        if (options->target != TALLY_TARGET_THREAD || !tasks_has_own_thread(set->body.opener))
            return fail(TALLY_ELOST, "the program has closed the set's descriptors, and only the "
                                     "thread that opened it can open new ones");
        options->id = set->body.opener;
    }

    /* Out of the pool meanwhile, so that a fork does not find it half made. */
    pool_withdraw(set);
    set->gate = GATE_STOPPED;
    set->has_last_window = false;
    set->body.life = SET_HAS_LOST_METERS;
    set->body.has_been_open = true;
    set->body.reads_in_user_space = false;
    set->body.misses_descendants = has_descendants(options);
    overflow_disown(set->body.overflow);
    set_close_meters(set, false);

    int result = open_meters(set);
    options->id = id;
    pool_publish(set);
    return result;
}

void set_close_meters(struct tally_set *set, bool in_forked_child)
{
    if (!in_forked_child)
        window_stop_started_meters(set);
    meters_close(set->body.meters, in_forked_child);
    if (set->body.parts != &set->first_part)
        free(set->body.parts);
    set->body.meters = NULL;
    set->body.parts = NULL;
    set->body.part_count = 0;
}

/* ---- Opening and closing ---- */

/* Events that need the same term share its counter. */
static uint16_t add_term(struct tally_set *set, const struct tally_event *event)
{
    size_t index = 0;

    while (index < set->body.term_count && set->body.terms[index].asked != event)
        index++;
    if (index == set->body.term_count)
        set->body.terms[set->body.term_count++] = (struct term){ .asked = event };
    return (uint16_t)index;
}

/* One allocation holds the members, the terms, the totals and the members' lists of terms. */
static int add_members(struct tally_set *set, const struct tally_event *const *events, size_t count)
{
    size_t needed = 0;

    for (size_t i = 0; i < count && needed <= SET_TERMS_MAX; i++) {
        if (!events[i])
            return fail(TALLY_EINVAL, "cannot open a set: event %zu is NULL", i);
        needed += count_needed_terms(events[i]);
    }
    if (needed > SET_TERMS_MAX)
        return set_fail_too_large();

    set->body.members = malloc(count * sizeof(struct member) + needed * sizeof(struct term) +
                               needed * sizeof(struct total) + needed * sizeof(uint16_t));
    if (!set->body.members)
        return fail_no_memory();
    set->body.terms = (struct term *)(set->body.members + count);
    set->body.totals = (struct total *)(set->body.terms + needed);
    memset(set->body.totals, 0, needed * sizeof(struct total));

    uint16_t *indexes = (uint16_t *)(set->body.totals + needed);
    for (size_t m = 0; m < count; m++) {
        struct member *member = &set->body.members[set->body.member_count++];

        *member = (struct member){ events[m], indexes, count_needed_terms(events[m]), 0 };
        for (size_t i = 0; i < member->term_count; i++)
            *indexes++ = add_term(set, needed_term(events[m], i));
    }
    return 0;
}

static void discard(struct tally_set *set)
{
    if (!set)
        return;
    set_close_meters(set, false);
    reset_terms(set);
    overflow_free(set->body.overflow);
    free(set->body.members);
    options_free(&set->body.options);
    pool_give_back(set);
}

void tally_release_idle_counters(void)
{
    GUEST_CALL;

    discard(pool_take_spare());
    for (size_t i = 0; all_sources[i]; i++)
        if (all_sources[i]->release_idle)
            all_sources[i]->release_idle();
}

/* The gate has the thread's token only while that thread lives, and not in a forked child. */
static bool can_reuse(const struct tally_set *spare, const struct tally_event *const *events,
                      size_t count, const struct tally_set_options *options)
{
    if (!spare || spare->gate != thread_token() + GATE_STOPPED + GATE_CLOSED ||
        spare->body.member_count != count || !options_are_equal(&spare->body.options, options))
        return false;
    for (size_t i = 0; i < count; i++)
        if (spare->body.members[i].event != events[i])
            return false;
    return true;
}

/* The handles differ, so that the closed one is still known to be closed. */
static void reuse(struct tally_set *set, struct tally_set *spare)
{
    set->body = spare->body;
    set->body.life = SET_OPEN;
    set->body.reads_in_user_space = false;
    set->body.parts = &set->first_part;
    set->first_part = (struct part){ .meter = set->body.meters };
    for (size_t i = 0; i < set->body.member_count; i++)
        set->body.members[i].loss = NULL;
    pool_give_back(spare);
}

static int fill(struct tally_set *set, const struct tally_event *const *events, size_t count)
{
    struct tally_set *spare = pool_take_spare();

    if (can_reuse(spare, events, count, &set->body.options)) {
        reuse(set, spare);
        return 0;
    }
    discard(spare);

    int result = add_members(set, events, count);
    return result < 0 ? result : set_open_meters(set);
}

int tally_set_open_events(struct tally_set **set, const struct tally_event *const *events,
                          size_t count, const struct tally_set_options *options)
{
    if (!set)
        return fail(TALLY_EINVAL, "cannot open a set: the place for its handle is NULL");
    *set = NULL;
    if (!events || count == 0)
        return fail(TALLY_EINVAL, "cannot open a set with no events; tally list shows their names");

    GUEST_CALL;
    struct tally_set *opened = pool_take();
    if (!opened)
        return fail_no_memory();

    int result = options_copy(&opened->body.options, options);
    if (result == 0)
        result = fill(opened, events, count);
    if (result < 0) {
        discard(opened);
        return result;
    }
    pool_publish(opened);
    *set = opened;
    return 0;
}

int tally_set_close(struct tally_set *set)
{
    if (!set)
        return 0;

    int result = set_check(set, __func__);
    if (result < 0 || pool_keep_spare(set))
        return result;

    GUEST_CALL;
    pool_withdraw(set);
    window_stop_meters(set);
    discard(set);
    return 0;
}

/* ---- Questions ---- */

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
static const struct term *telling_term(const struct tally_set *set, size_t index)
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
    return telling_term(set, index)->status;
}

const char *tally_set_source(const struct tally_set *set, size_t index)
{
    const struct term *term = index < tally_set_size(set) ? telling_term(set, index) : NULL;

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

    const struct term *term = telling_term(set, index);
    if (term->status < 0)
        return term->reason;

    const char *own = tally_event_note(set->body.members[index].event);
    if (term->note)
        return term->note;
    return *own || !term->event->is_machine_wide ? own : tally_event_note(term->event);
}
