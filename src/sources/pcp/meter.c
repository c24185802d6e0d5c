#include "sources/pcp/meter.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "base/text/text.h"
#include "sources/pcp/metric.h"

/* pmcd's own metrics that change when it, or one of its agents, is restarted. */
static const char *const restart_metrics[] = { "pmcd.pid", "pmcd.seqnum" };

enum {
    RESTART_METRIC_COUNT = LENGTH(restart_metrics)
};

struct reading {
    const char *name;
    struct pcp_metric metric;
    bool is_found;
    size_t place; /* of its metric in a request */

    bool has_value;
    union pcp_number value;
};

/* What a set's meters share. Guarded by LOCK_PCP. */
struct session {
    size_t meter_count;
    uint64_t round; /* of requests: each meter takes its value once in each */
    uint64_t time_ns;
    char failure[ERROR_TEXT_MAX]; /* of the last request, or "" */

    bool has_looked_up;
    uint64_t daemon_identity;
    uint32_t restarts;
    uint32_t *ids; /* the request, with each metric once */
    size_t id_count;

    size_t count;
    struct reading readings[]; /* the restart metrics come first */
};

struct pcp_meter {
    struct meter meter;
    struct session *session;
    const struct reading *reading;
    const struct tally_event *event;
    uint64_t round;

    bool has_origin;
    union pcp_number origin, last; /* of a counter */
    uint32_t resets;
};

/* ---- Requests ---- */

static size_t add_to_request(struct session *session, uint32_t id)
{
    size_t place = 0;

    while (place < session->id_count && session->ids[place] != id)
        place++;
    if (place == session->id_count)
        session->ids[session->id_count++] = id;
    return place;
}

/* A metric that is not found is no failure of the caller's call. */
static void look_up(struct session *session)
{
    char error[ERROR_TEXT_MAX];

    text_copy(error, sizeof error, tally_last_error());
    session->id_count = 0;
    session->has_looked_up = true;
    for (size_t i = 0; i < session->count; i++) {
        struct reading *reading = &session->readings[i];

        reading->is_found = pcp_metric_find(&reading->metric, reading->name) == 0;
        if (reading->is_found)
            reading->place = add_to_request(session, reading->metric.descriptor.id);
        else if (i >= RESTART_METRIC_COUNT)
            session->has_looked_up = false;
    }
    error_set("%s", error);
}

/* Returns 0, or an error of libpcp's. */
static int fetch(struct session *session)
{
    struct pcp_result *fetched = NULL;
    int result = session->id_count ? pcp.fetch((int)session->id_count, session->ids, &fetched) : 0;

    if (result < 0)
        return result;
    for (size_t i = 0; i < session->count; i++) {
        struct reading *reading = &session->readings[i];

        reading->has_value =
            fetched && reading->is_found &&
            pcp_metric_extract(&reading->value, &reading->metric, fetched->metrics[reading->place]);
    }
    if (fetched)
        pcp.free_result(fetched);
    return 0;
}

static uint64_t daemon_identity(const struct session *session)
{
    uint64_t identity = 0;

    for (const struct reading *each = session->readings;
         each < session->readings + RESTART_METRIC_COUNT; each++)
        identity = identity << 32 | (each->has_value ? (uint32_t)each->value.whole : 0);
    return identity;
}

/* After a restart the counters begin anew, and an id may mean another metric. */
static int fetch_current(struct session *session)
{
    bool is_fresh = !session->has_looked_up;

    if (is_fresh)
        look_up(session);

    int result = fetch(session);
    if (result < 0 || daemon_identity(session) == session->daemon_identity)
        return result;
    session->daemon_identity = daemon_identity(session);
    session->restarts++;
    if (is_fresh)
        return 0;
    look_up(session);
    return fetch(session);
}

static void request(struct session *session)
{
    struct pcp_connection connection;
    const char *failure = pcp_connect(&connection);

    if (!failure) {
        int result = fetch_current(session);

        failure = result < 0 ? pcp_explain(result) : NULL;
        pcp_disconnect(&connection);
    }
    text_copy(session->failure, sizeof session->failure, failure ? failure : "");
    session->time_ns = clock_ns(CLOCK_MONOTONIC);
    session->round++;
}

/* ---- Meters ---- */

/* A counter goes on from its first value, so that a large one loses no precision. */
static union pcp_number count_from_origin(struct pcp_meter *self, bool is_real)
{
    union pcp_number value = self->reading->value;

    if (!self->has_origin)
        self->origin = self->last = value;
    self->has_origin = true;
    if (is_real)
        self->resets += value.real < self->last.real;
    else
        self->resets += (int64_t)(value.whole - self->last.whole) < 0;
    self->last = value;
    if (is_real)
        return (union pcp_number){ .real = value.real - self->origin.real };
    return (union pcp_number){ .whole = value.whole - self->origin.whole };
}

/* Returns NULL, or why it has no value. */
static const char *take_value(struct pcp_meter *self, uint64_t *count)
{
    const struct pcp_descriptor *descriptor = &self->reading->metric.descriptor;
    bool is_real = self->event->scale != 1;

    if (self->session->failure[0])
        return self->session->failure;
    if (!self->reading->has_value)
        return "pmcd gives no value of it any more";
    if (pcp_is_real(descriptor) != is_real || pcp_is_gauge(descriptor) != self->event->is_gauge)
        return "pmcd has changed its type";

    union pcp_number number =
        self->event->is_gauge ? self->reading->value : count_from_origin(self, is_real);
    if (!is_real) {
        *count = number.whole;
        return NULL;
    }
    return meter_round_count(count, number.real * PCP_COUNTS_PER_UNIT)
               ? NULL
               : "its value is too large, or is not a number";
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    GUEST_CALL;
    struct pcp_meter *self = (struct pcp_meter *)meter;
    struct session *session = self->session;

    lock(LOCK_PCP);
    if (self->round == session->round)
        request(session);
    self->round = session->round;

    const char *loss = take_value(self, &snapshot->counts[0]);
    snapshot->clock = (struct page_clock){ .origin_ns = session->time_ns };
    snapshot->is_gauge = self->event->is_gauge;
    snapshot->has_failed = loss != NULL;
    snapshot->epoch = session->restarts + self->resets;
    snapshot->loss = loss ? loss : "its counter was reset, or pmcd was restarted, meanwhile";
    unlock(LOCK_PCP);
    return 0;
}

static void free_session(struct session *session)
{
    free(session->ids);
    free(session);
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct session *session = ((struct pcp_meter *)meter)->session;

    (void)in_forked_child;
    free(meter);
    if (--session->meter_count == 0)
        free_session(session);
}

static const struct meter_ops ops = { .read = read_meter, .close = close_meter };

/* ---- Opening ---- */

/* With room for `count` events. NULL if memory ran out. */
static struct session *make_session(size_t count)
{
    size_t room = RESTART_METRIC_COUNT + count;
    struct session *session = calloc(1, sizeof *session + room * sizeof *session->readings);

    if (session && !(session->ids = calloc(room, sizeof *session->ids))) {
        free(session);
        return NULL;
    }
    for (size_t i = 0; session && i < RESTART_METRIC_COUNT; i++)
        session->readings[session->count++].name = restart_metrics[i];
    return session;
}

static int add_meter(struct session *session, struct plan *plan, size_t term)
{
    const struct tally_event *event = plan->terms[term].event;
    struct reading *reading = &session->readings[session->count];

    if (plan->must_pause)
        return fail(TALLY_EUNSUPPORTED,
                    "libpcp cannot be called in a signal handler, so the set cannot have overflow");

    struct pcp_meter *self = malloc(sizeof *self);
    if (!self)
        return fail_no_memory();
    *self = (struct pcp_meter){ { &ops, NULL, 1, { (uint16_t)term } }, session, reading, event };
    reading->name = event->name + strlen(PCP_PREFIX);
    session->count++;
    session->meter_count++;
    plan_add(plan, &self->meter);
    return 0;
}

int pcp_open_meters(struct plan *plan)
{
    struct session *session = make_session(plan->term_count);
    int result = 0;

    if (!session)
        return fail_no_memory();
    for (size_t term = 0; term < plan->term_count && result == 0; term++)
        if (plan_wants(plan, term) && (result = add_meter(session, plan, term)) < 0)
            result = plan_reject(plan, term, result, false);
    if (session->meter_count == 0)
        free_session(session);
    return result;
}
