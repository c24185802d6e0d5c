/* Chooses the parser for a name, and the meters for a set. */
#include "sources/perf/perf_source.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sources/perf/meters.h"
#include "sources/perf/refusal.h"
#include "sources/perf/thread_counters.h"

/* ---- Names ---- */

typedef int name_parser(char *name, struct parsed_event *parsed);

static int parse_with(name_parser *parser, const char *name, struct parsed_event *parsed)
{
    char copy[EVENT_NAME_MAX + 1];

    text_copy(copy, sizeof copy, name);
    *parsed = (struct parsed_event){ .event = { .source = &perf_source, .scale = 1 } };
    return parser(copy, parsed);
}

static int parse(const char *name, struct parsed_event *parsed)
{
    /* The cheap ones come first: most programs never load libpfm4. */
    static name_parser *const parsers[] = { generic_parse,    raw_parse, breakpoint_parse,
                                            tracepoint_parse, pfm_parse, pmu_event_parse };
    int result = TALLY_ENOEVENT;

    for (size_t i = 0; i < LENGTH(parsers) && result == TALLY_ENOEVENT; i++)
        result = parse_with(parsers[i], name, parsed);
    return result;
}

static int resolve(const char *name, struct tally_event *event)
{
    struct parsed_event parsed;
    const char *after_prefix = text_after(name, "perf_event:::");
    const char *own_name = after_prefix ? after_prefix : name;
    /* Three colons follow the name of another source. */
    int result = strstr(own_name, ":::") ? TALLY_ENOEVENT : parse(own_name, &parsed);

    if (result < 0)
        return result;

    struct perf_spec *spec = malloc(sizeof *spec);
    if (!spec)
        return fail_no_memory();
    *spec = parsed.spec;
    *event = parsed.event;
    event->detail = spec;
    if (spec->unit[0])
        event->unit = spec->unit;
    if (spec->levels && (spec->level_rule == LEVELS_IGNORED || spec->level_rule == LEVELS_KERNEL))
        event->note = "counted whole: it has no user and kernel parts";
    return 0;
}

static int list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    int result = generic_list(kinds, visit, context);

    if (result == 0 && kinds & TALLY_KIND_NATIVE)
        result = pfm_list(visit, context);
    if (result == 0 && kinds & TALLY_KIND_PMU)
        result = pmu_event_list(visit, context);
    if (result == 0 && kinds & TALLY_KIND_TRACEPOINT)
        result = tracepoint_list(visit, context);
    return result;
}

/* ---- Meters ---- */

enum family {
    FAMILY_CORE,
    FAMILY_SOFTWARE,
    FAMILY_OTHER
};

/* Terms on their way into one group. */
struct batch {
    struct group_key key;
    uint16_t terms[METER_COUNTERS_MAX];
};

static enum family family_of(const struct term *term)
{
    const struct perf_spec *spec = spec_of(term->event);

    if (spec->is_core)
        return FAMILY_CORE;
    return spec->attr.type == PERF_TYPE_SOFTWARE ? FAMILY_SOFTWARE : FAMILY_OTHER;
}

static bool wants(const struct plan *plan, size_t term, enum family family)
{
    return plan_wants(plan, term, &perf_source) && family_of(&plan->terms[term]) == family;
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
static int open_in_turns(struct plan *plan, const struct batch *batch)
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

/* Opens one group, without the events that the plan can do without. */
static int open_batch(struct plan *plan, struct batch *batch, struct meter **meter)
{
    *meter = NULL;
    while (batch->key.count > 0) {
        size_t failed;
        int result = thread_meter_open(meter, &batch->key, batch->terms, &failed);

        if (result == 0)
            return 0;
        if (result == TALLY_ECOUNTERS && !batch->key.is_pinned)
            return open_in_turns(plan, batch);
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

        /* No CPU has a counter for each of a whole batch and then some. */
        for (; batch.key.is_pinned && result == 0 && next < plan->term_count; next++)
            if (wants(plan, next, family))
                result = reject(plan, next, refusal_too_few_counters(batch.key.count));
    }
    return result;
}

static int open_singly(struct plan *plan, enum family family, unsigned domain)
{
    for (size_t term = 0; term < plan->term_count; term++) {
        struct meter *meters;

        if (!wants(plan, term, family))
            continue;

        int result = target_meters_open(&meters, plan, term, domain);
        if (result == 0)
            plan_add(plan, meters);
        else if ((result = reject(plan, term, result)) < 0)
            return result;
    }
    return 0;
}

static unsigned settle_domain(struct plan *plan)
{
    if (plan->options->domain != TALLY_DOMAIN_PERMITTED)
        return plan->options->domain;

    int result = perf_probe(true);
    if (result != -EACCES && result != -EPERM)
        return TALLY_DOMAIN_ALL;
    for (size_t i = 0; i < plan->term_count; i++) {
        if (!plan_wants(plan, i, &perf_source))
            continue;

        const struct perf_spec *spec = spec_of(plan->terms[i].event);
        if (spec->level_rule == LEVELS_CHOSEN && !spec->levels)
            plan->terms[i].note = "user space only: counting the kernel is not permitted";
    }
    return TALLY_DOMAIN_USER;
}

static int open_meters(struct plan *plan)
{
    const struct tally_set_options *options = plan->options;
    unsigned domain = settle_domain(plan);
    bool is_own_thread = options->target == TALLY_TARGET_THREAD && !options->id &&
                         !options->inherit && !plan->must_pause;
    int result = 0;

    if (is_own_thread || options->exact)
        result = open_groups(plan, FAMILY_CORE, domain, !is_own_thread);
    if (result == 0 && !is_own_thread)
        result = open_singly(plan, FAMILY_CORE, domain);
    if (result == 0)
        result = is_own_thread ? open_groups(plan, FAMILY_SOFTWARE, domain, false)
                               : open_singly(plan, FAMILY_SOFTWARE, domain);
    /* Breakpoints and tracepoints slow the program, so they are not left on in a group. */
    return result < 0 ? result : open_singly(plan, FAMILY_OTHER, domain);
}

const struct source perf_source = {
    .name = "perf",
    .resolve = resolve,
    .list = list,
    .open = open_meters,
    .release_idle = thread_counters_release_idle,
};
