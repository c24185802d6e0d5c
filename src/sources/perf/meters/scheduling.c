/* Decides which of a set's events share a group. */
#include "base/error.h"
#include "sources/perf/meters/meters.h"
#include "sources/perf/meters/refusal.h"

enum family {
    FAMILY_CORE,
    FAMILY_SOFTWARE,
    FAMILY_OTHER /* each is a group of its own */
};

/* The terms that are to be opened as one group of the calling thread. */
struct batch {
    struct group_key key;
    uint16_t terms[METER_COUNTERS_MAX];
};

static enum family family_of(const struct term *term)
{
    const struct perf_spec *spec = spec_of(term->event);

    if (spec_needs_own_group(spec))
        return FAMILY_OTHER;
    if (spec->is_core)
        return FAMILY_CORE;
    return spec->attr.type == PERF_TYPE_SOFTWARE ? FAMILY_SOFTWARE : FAMILY_OTHER;
}

static bool wants(const struct plan *plan, size_t term, enum family family)
{
    return plan_wants(plan, term) && family_of(&plan->terms[term]) == family;
}

/* The kernel's accounting cannot tell user space from the kernel. */
static bool needs_one_level(const struct perf_spec *spec, unsigned domain)
{
    if (spec->level_rule != LEVELS_CHOSEN)
        return false;
    if (spec->levels)
        return !(spec->levels & TALLY_DOMAIN_USER) || !(spec->levels & TALLY_DOMAIN_KERNEL);
    return !(domain & (TALLY_DOMAIN_USER | TALLY_DOMAIN_PERMITTED));
}

static int reject(struct plan *plan, size_t term, int error)
{
    const struct perf_spec *spec = spec_of(plan->terms[term].event);

    return plan_reject(plan, term, error, !needs_one_level(spec, plan->options->domain));
}

/* Starts a batch with the family's terms from *next on, as many as a group can hold. */
static bool fill_batch(struct batch *batch, const struct plan *plan, size_t *next,
                       enum family family)
{
    batch->key.count = 0;
    for (; *next < plan->term_count && batch->key.count < METER_COUNTERS_MAX; ++*next) {
        if (wants(plan, *next, family)) {
            batch->terms[batch->key.count] = (uint16_t)*next;
            batch->key.events[batch->key.count++] = plan->terms[*next].event;
        }
    }
    return batch->key.count > 0;
}

static void drop_from_batch(struct batch *batch, size_t index)
{
    batch->key.count--;
    for (size_t i = index; i < batch->key.count; i++) {
        batch->terms[i] = batch->terms[i + 1];
        batch->key.events[i] = batch->key.events[i + 1];
    }
}

/* Events in groups of their own share the counters most evenly. */
static int open_multiplexed(struct plan *plan, const struct batch *batch)
{
    struct group_key key = { .count = 1, .domain = batch->key.domain };

    for (size_t i = 0; i < batch->key.count; i++) {
        struct meter *meter;
        size_t failed;

        key.events[0] = batch->key.events[i];

        int result = thread_meter_open(&meter, &key, &batch->terms[i], &failed);
        if (result == 0)
            plan_add(plan, meter);
        else if ((result = reject(plan, batch->terms[i], result)) < 0)
            return result;
    }
    return 0;
}

/* Opens one group. An event that is refused is dropped, if the plan allows that. */
static int open_batch(struct plan *plan, struct batch *batch, struct meter **meter)
{
    *meter = NULL;
    while (batch->key.count > 0) {
        size_t failed;
        int result = thread_meter_open(meter, &batch->key, batch->terms, &failed);

        if (result == 0)
            return 0;
        if (result == TALLY_ECOUNTERS && !batch->key.is_pinned)
            return plan->may_regroup && spec_of(batch->key.events[0])->is_core
                       ? PLAN_NEEDS_GROUPS
                       : open_multiplexed(plan, batch);
        result = reject(plan, batch->terms[failed], result);
        if (result < 0)
            return result;
        drop_from_batch(batch, failed);
    }
    return 0;
}

/* With `is_trial` the group only shows which events fit the PMU together. */
static int open_groups(struct plan *plan, enum family family, unsigned domain, bool is_trial)
{
    struct batch batch;
    int result = 0;

    batch.key.domain = domain;
    batch.key.is_pinned = family == FAMILY_CORE && plan->options->exact;
    for (size_t next = 0; result == 0 && fill_batch(&batch, plan, &next, family);) {
        struct meter *meter;

        result = open_batch(plan, &batch, &meter);
        if (is_trial)
            meters_close(meter, false);
        else
            plan_add(plan, meter);

        /* No CPU has more counters than a full batch has events. */
        for (; batch.key.is_pinned && result == 0 && next < plan->term_count; next++)
            if (wants(plan, next, family))
                result = reject(plan, next, refusal_too_few_counters(batch.key.count));
    }
    return result;
}

/* ---- Target groups ---- */

static bool is_of_slots(const struct term *term)
{
    for (const struct perf_spec *spec = spec_of(term->event); spec; spec = spec->next)
        if (spec_slots_role(spec) != SLOTS_NONE)
            return true;
    return false;
}

/* False if it is full. */
static bool add_to_target_group(struct target_group *group, const struct plan *plan, size_t term)
{
    if (group->count == METER_COUNTERS_MAX)
        return false;
    group->terms[group->count] = (uint16_t)term;
    group->specs[group->count++] = spec_of(plan->terms[term].event);
    return true;
}

/* Opens it. An event that is refused is dropped, if the plan allows that. */
static int open_target_group(struct plan *plan, struct target_group *group)
{
    while (group->count > 0) {
        int result = places_open(plan, group);

        if (result == 0)
            return 0;
        result = reject(plan, group->terms[group->failed], result);
        if (result < 0)
            return result;
        target_group_drop(group, group->failed);
    }
    return 0;
}

static int open_alone(struct plan *plan, size_t term, unsigned domain)
{
    struct target_group group = { .domain = domain };

    add_to_target_group(&group, plan, term);
    /* PMUs outside the core cannot interrupt. */
    if (group.specs[0]->level_rule != LEVELS_UNKNOWN)
        group.period = plan->terms[term].period;
    return open_target_group(plan, &group);
}

/* Of the terms from `begin` up to `end`, each is multiplexed by itself where that is possible. */
static int open_singly(struct plan *plan, size_t begin, size_t end, enum family family,
                       unsigned domain)
{
    struct target_group slots = { .domain = domain };
    int result = 0;

    for (size_t term = begin; term < end && result == 0; term++) {
        if (!wants(plan, term, family))
            continue;

        bool joins_slots = family == FAMILY_CORE && is_of_slots(&plan->terms[term]);
        if (!joins_slots || !add_to_target_group(&slots, plan, term))
            result = open_alone(plan, term, domain);
    }
    return result < 0 ? result : open_target_group(plan, &slots);
}

/* False if they are too many for any PMU. */
static bool gather(struct target_group *group, const struct plan *plan, size_t begin, size_t end)
{
    for (size_t term = begin; term < end; term++)
        if (wants(plan, term, FAMILY_CORE) && !add_to_target_group(group, plan, term))
            return false;
    return true;
}

/* Events that fail for another reason take no counter, and are refused when they are opened. */
static bool fits(struct target_group group)
{
    while (group.count > 1) {
        int result = target_group_try(&group);

        if (result == 0 || result == TALLY_ECOUNTERS)
            return result == 0;
        target_group_drop(&group, group.failed);
    }
    return true;
}

/* Refuses the events that do not fit beside those before them. */
static int refuse_excess(struct plan *plan)
{
    struct target_group group = { 0 };
    int result = 0;

    for (size_t term = 0; term < plan->term_count && result == 0; term++) {
        if (!wants(plan, term, FAMILY_CORE))
            continue;

        bool is_added = add_to_target_group(&group, plan, term);
        if (is_added && fits(group))
            continue;
        group.count -= is_added;
        result = reject(plan, term, refusal_too_few_counters(group.count));
    }
    return result;
}

/* As one group if they fit. */
static int open_formula_group(struct plan *plan, size_t begin, size_t end, unsigned domain)
{
    struct target_group group = { .domain = domain };

    if (gather(&group, plan, begin, end) && fits(group))
        return open_target_group(plan, &group);
    if (plan->may_regroup)
        return PLAN_NEEDS_GROUPS;
    return open_singly(plan, begin, end, FAMILY_CORE, domain);
}

static int open_formula_groups(struct plan *plan, unsigned domain)
{
    int result = 0;

    for (size_t begin = 0, end; begin < plan->term_count && result == 0; begin = end) {
        for (end = begin + 1; end < plan->term_count; end++)
            if (plan->terms[end].group != plan->terms[begin].group)
                break;
        result = open_formula_group(plan, begin, end, domain);
    }
    return result;
}

/* ---- The whole set ---- */

/* The calling thread's own groups are on one PMU, and led by their first event. */
static bool needs_target_groups(const struct plan *plan)
{
    for (size_t i = 0; i < plan->term_count; i++)
        if (wants(plan, i, FAMILY_CORE) &&
            (plan->terms[i].group > 0 || spec_of(plan->terms[i].event)->kind ||
             is_of_slots(&plan->terms[i])))
            return true;
    return false;
}

static int open_core_events(struct plan *plan, unsigned domain, bool is_own_thread)
{
    bool uses_target_groups = needs_target_groups(plan);
    int result = 0;

    if (is_own_thread && !uses_target_groups)
        return open_groups(plan, FAMILY_CORE, domain, false);
    if (plan->options->exact)
        result =
            uses_target_groups ? refuse_excess(plan) : open_groups(plan, FAMILY_CORE, domain, true);
    if (result < 0)
        return result;
    if (!plan->must_pause && (uses_target_groups || plan->may_regroup))
        return open_formula_groups(plan, domain);
    return open_singly(plan, 0, plan->term_count, FAMILY_CORE, domain);
}

static unsigned settle_domain(struct plan *plan)
{
    if (plan->options->domain != TALLY_DOMAIN_PERMITTED)
        return plan->options->domain;

    int result = perf_probe(true);
    if (result != -EACCES && result != -EPERM)
        return TALLY_DOMAIN_ALL;
    for (size_t i = 0; i < plan->term_count; i++) {
        if (!plan_wants(plan, i))
            continue;

        const struct perf_spec *spec = spec_of(plan->terms[i].event);
        if (spec->level_rule == LEVELS_CHOSEN && !spec->levels)
            plan->terms[i].note = "user space only: counting the kernel is not permitted";
    }
    return TALLY_DOMAIN_USER;
}

int perf_open_meters(struct plan *plan)
{
    const struct tally_set_options *options = plan->options;
    unsigned domain = settle_domain(plan);
    bool is_own_thread = options->target == TALLY_TARGET_THREAD && !options->id &&
                         !options->inherit && !options->cpus && !plan->must_pause;
    int result = open_core_events(plan, domain, is_own_thread);

    if (result == 0)
        result = is_own_thread ? open_groups(plan, FAMILY_SOFTWARE, domain, false)
                               : open_singly(plan, 0, plan->term_count, FAMILY_SOFTWARE, domain);
    /* Breakpoints and tracepoints slow the program, so they are not left on in a group. */
    return result != 0 ? result : open_singly(plan, 0, plan->term_count, FAMILY_OTHER, domain);
}
