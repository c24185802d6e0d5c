#include "sources/sde/sde_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest/locks.h"
#include "base/text/text.h"
#include "vendor/sde/interface.h"

struct sde_meter {
    struct meter meter;
    struct sde_counter *counter;
};

/* A program may name a counter before its library has registered it. */
static int resolve(const char *name, struct tally_event *event)
{
    const char *own_name = text_after(name, SDE_PREFIX);

    if (!own_name)
        return TALLY_ENOEVENT;
    if (!strstr(own_name, "::"))
        return fail(TALLY_EMODIFIER, "a library's counter is named " SDE_PREFIX "LIBRARY::name");
    if (!sde_find_interface())
        return fail(TALLY_EUNSUPPORTED, SDE_MISSING);
    *event = (struct tally_event){ .description = "A counter that a library exports",
                                   .scale = 1,
                                   .kind = TALLY_KIND_SDE,
                                   .source = &sde_source };
    if (sde_is_foreign())
        event->note = "PAPI's own libsde does not tell its type, so only PAPI's calls can read it";
    return 0;
}

static int list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    int result = 0;

    lock(LOCK_SDE_SEARCH);

    const struct sde_interface *sde = kinds & TALLY_KIND_SDE ? sde_find_interface() : NULL;
    unlock(LOCK_SDE_SEARCH);

    for (size_t i = 0; sde && sde->at(i) && result == 0; i++) {
        char name[EVENT_NAME_MAX + 1];
        struct sde_facts facts;

        if (!sde->describe(sde->at(i), &facts))
            continue;
        snprintf(name, sizeof name, SDE_PREFIX "%s", facts.name);
        result =
            visit(&(struct tally_listed_event){ name, facts.description, TALLY_KIND_SDE, false },
                  context);
    }
    return result;
}

/* One that is not registered yet may be so by the end of the window, and then counts from 0. */
static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    struct sde_value value;
    bool has_value =
        sde_find_interface()->read(((struct sde_meter *)meter)->counter, NULL, false, &value);

    snapshot->is_absent = !has_value || value.form != SDE_WHOLE;
    snapshot->counts[0] = snapshot->is_absent ? 0 : (uint64_t)value.bits.whole;
    snapshot->is_gauge = value.is_gauge;
    snapshot->clock = (struct page_clock){ .origin_ns = clock_ns(CLOCK_MONOTONIC) };
    return 0;
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    (void)in_forked_child;
    free(meter);
}

static const struct meter_ops ops = { .read = read_meter, .close = close_meter };

static int open_term(struct plan *plan, size_t term)
{
    const struct tally_set_options *options = plan->options;

    if (options->id || options->target > TALLY_TARGET_PROCESS)
        return fail(TALLY_EUNSUPPORTED, "a library's counter can be read in its own process only");

    const char *own_name = plan->terms[term].event->name + strlen(SDE_PREFIX);
    struct sde_counter *counter = sde_find_interface()->find(own_name);
    struct sde_meter *self = counter ? malloc(sizeof *self) : NULL;

    if (!self)
        return fail_no_memory();
    self->meter = (struct meter){ .ops = &ops, .count = 1, .terms = { (uint16_t)term } };
    self->counter = counter;
    plan_add(plan, &self->meter);
    return 0;
}

const struct source sde_source = {
    .name = "sde",
    .resolve = resolve,
    .list = list,
    .open_term = open_term,
};
