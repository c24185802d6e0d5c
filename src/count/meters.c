#include "count/meters.h"

#include <stdlib.h>

#include "base/guest/guest.h"
#include "count/overflow/overflow.h"
#include "count/pool.h"
#include "events/derive.h"
#include "formula/formula.h"
#include "os/tasks.h"
#include "sources/registry.h"

static void reset_term(struct term *term)
{
    free(term->reason);
    *term = (struct term){
        .asked = term->asked, .event = term->asked, .period = term->period, .group = term->group
    };
}

void set_reset_terms(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.term_count; i++)
        reset_term(&set->body.terms[i]);
}

static int run_plan(struct plan *plan)
{
    int result = 0;

    for (size_t i = 0; i < plan->term_count && result == 0; i++)
        if (plan->terms[i].status == 0 && !plan->terms[i].event->source)
            result = plan_reject(plan, i, derive_fail_undefined(plan->terms[i].event), false);
    for (size_t i = 0; all_sources[i] && result == 0; i++)
        result = plan_open_source(plan, all_sources[i]);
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

static bool may_regroup(const struct tally_set *set)
{
    if (set->body.options.exact || set->body.overflow || set->body.terms[0].group > 0)
        return false;
    for (size_t i = 0; i < set->body.member_count; i++)
        if (set->body.members[i].term_count > 1)
            return true;
    return false;
}

/* Points the member to the terms from `begin` up to `end`, if they have all that it needs. */
static bool join_group(struct tally_set *set, struct member *member, size_t begin, size_t end)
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

static void find_group(struct tally_set *set, struct member *member)
{
    struct term *terms = set->body.terms;
    size_t count = set->body.term_count;

    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && terms[end].group == terms[begin].group)
            end++;
        if (join_group(set, member, begin, end))
            return;
    }
    for (size_t i = 0; i < member->term_count; i++)
        terms[set->body.term_count++] =
            (struct term){ .asked = needed_term(member->event, i), .group = (unsigned)count + 1 };
    join_group(set, member, count, set->body.term_count);
}

/* Under multiplexing, a formula is only good if its terms are counted at the same times. So each
 * gets a group of its own, unless a larger formula has all of its terms. */
static void regroup_by_formula(struct tally_set *set)
{
    set_reset_terms(set);
    set->body.term_count = 0;
    for (size_t size = TALLY_TERMS_MAX; size > 0; size--)
        for (size_t i = 0; i < set->body.member_count; i++)
            if (set->body.members[i].term_count == size)
                find_group(set, &set->body.members[i]);
}

static int try_open_meters(struct tally_set *set)
{
    struct plan plan = {
        .options = &set->body.options,
        .terms = set->body.terms,
        .term_count = set->body.term_count,
        .must_pause = set->body.overflow != NULL,
        .may_regroup = may_regroup(set),
        .end = &plan.meters,
    };

    /* A caller may hold on to the reasons of an open set's failures. */
    for (size_t i = 0; i < set->body.term_count; i++)
        if (!set->body.has_been_open || set->body.terms[i].status == 0)
            reset_term(&set->body.terms[i]);

    int result = run_plan(&plan);
    set->body.meters = plan.meters;
    if (result == PLAN_NEEDS_GROUPS) {
        set_close_meters(set, false);
        regroup_by_formula(set);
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

/* A part is marked only while its meter is surely started, so that a jump stops none twice. */
void set_stop_started_meters(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct part *part = &set->body.parts[i];

        if (!part->is_started)
            continue;
        part->is_started = false;
        if (part->meter->ops->stop)
            part->meter->ops->stop(part->meter);
    }
}

void set_stop_meters(struct tally_set *set)
{
    overflow_end(set->body.overflow);
    atomic_fetch_or(&set->gate, GATE_STOPPED);
    set_stop_started_meters(set);
}

void set_close_meters(struct tally_set *set, bool in_forked_child)
{
    if (!in_forked_child)
        set_stop_started_meters(set);
    meters_close(set->body.meters, in_forked_child);
    if (set->body.parts != &set->first_part)
        free(set->body.parts);
    set->body.meters = NULL;
    set->body.parts = NULL;
    set->body.part_count = 0;
}
