#include "sources/pcp/pcp_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/guest/locks.h"
#include "base/text/text.h"
#include "sources/pcp/meter.h"
#include "sources/pcp/metric.h"

/* The agent that reads hardware counters. As in PAPI, only its metrics are listed. */
#define LISTED_AGENT "perfevent"

enum {
    UNITS_MAX = 64
};

/* Runs `work` with a connection. */
static int with_daemon(int (*work)(void *context), void *context)
{
    struct pcp_connection connection;

    lock(LOCK_PCP);

    const char *failure = pcp_connect(&connection);
    int result = failure ? fail(TALLY_EUNSUPPORTED, "%s", failure) : work(context);
    if (!failure)
        pcp_disconnect(&connection);
    unlock(LOCK_PCP);
    return result;
}

/* ---- Names ---- */

/* `event` has the name, without its prefix. */
static int describe(void *context)
{
    struct tally_event *event = context;
    struct pcp_metric metric;
    char units[UNITS_MAX] = "";
    int result = pcp_metric_find(&metric, event->name);

    if (result < 0)
        return result;
    pcp.name_units(&metric.descriptor.units, units, sizeof units);

    char *description = pcp_metric_help(metric.descriptor.id);
    char *unit = strdup(units);
    if (!description || !unit) {
        free(description);
        free(unit);
        return fail_no_memory();
    }
    event->description = description;
    event->unit = unit;
    event->scale = pcp_is_real(&metric.descriptor) ? 1.0 / PCP_COUNTS_PER_UNIT : 1;
    event->is_gauge = pcp_is_gauge(&metric.descriptor);
    event->source = &pcp_source;
    return 0;
}

static int resolve(const char *name, struct tally_event *event)
{
    const char *rest = text_after(name, PCP_PREFIX);

    if (!rest)
        return TALLY_ENOEVENT;
    *event =
        (struct tally_event){ rest, .scale = 1, .kind = TALLY_KIND_NODE, .is_machine_wide = true };

    int result = with_daemon(describe, event);
    return result < 0 ? source_note_absence(event, result) : 0;
}

/* ---- Listing ---- */

/* The visitor may look names up, so the events are collected first, and visited with no lock. */
struct collection {
    char **metrics;
    size_t metric_count;
    char **events; /* each is a name, and after its end a description */
    size_t event_count;
    bool has_run_out;
};

static void add_metric(const char *name, void *context)
{
    struct collection *found = context;

    if (ARRAY_MAKE_ROOM(found->metrics, found->metric_count) &&
        (found->metrics[found->metric_count] = strdup(name)))
        found->metric_count++;
    else
        found->has_run_out = true;
}

/* `instance` may be NULL. */
static void add_event(struct collection *found, const char *metric, const char *instance,
                      const char *help)
{
    if (help && ARRAY_MAKE_ROOM(found->events, found->event_count) &&
        asprintf(&found->events[found->event_count], PCP_PREFIX "%s%s%s%c%s", metric,
                 instance ? ":" : "", instance ? instance : "", '\0', help) >= 0)
        found->event_count++;
    else
        found->has_run_out = true;
}

/* Leaves out a metric that is no number, or has no value now. */
static void add_events_of(struct collection *found, const char *metric)
{
    struct pcp_descriptor descriptor;
    struct pcp_result *fetched;

    if (pcp_describe(&descriptor, metric) < 0 || !pcp_is_number(&descriptor) ||
        pcp.fetch(1, &descriptor.id, &fetched) < 0)
        return;

    const struct pcp_values *values = fetched->metrics[0];
    char *help = pcp_metric_help(descriptor.id);
    for (int i = 0; i < values->count; i++) {
        char *instance = NULL;

        if (values->count == 1 ||
            pcp.name_instance(descriptor.domain, values->items[i].instance, &instance) >= 0)
            add_event(found, metric, instance, help);
        free(instance);
    }
    free(help);
    pcp.free_result(fetched);
}

static int collect(void *context)
{
    struct collection *found = context;
    int result = pcp.visit_names(LISTED_AGENT, add_metric, found);

    if (result < 0 && result != PCP_UNKNOWN_NAME)
        return pcp_fail(result);
    for (size_t i = 0; i < found->metric_count; i++)
        add_events_of(found, found->metrics[i]);
    if (found->has_run_out)
        return fail_no_memory();
    if (found->event_count == 0)
        return fail(TALLY_EUNSUPPORTED, "pmcd has no metrics of the agent " LISTED_AGENT
                                        "; its others are not listed, but work by name");
    return 0;
}

static void free_texts(char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

static int list_named(const struct source_listing *listing)
{
    struct collection found = { 0 };

    if (!text_same(listing->name, pcp_source.name))
        return TALLY_ENOEVENT;

    int result = with_daemon(collect, &found);
    for (size_t i = 0; i < found.event_count && result == 0; i++) {
        const char *name = found.events[i];
        struct tally_listed_event event = { name, name + strlen(name) + 1, TALLY_KIND_NODE,
                                            .is_machine_wide = true };

        result = listing->visit(&event, listing->context);
    }
    free_texts(found.metrics, found.metric_count);
    free_texts(found.events, found.event_count);
    return result;
}

const struct source pcp_source = {
    .name = "pcp",
    .resolve = resolve,
    .list_named = list_named,
    .open = pcp_open_meters,
};
