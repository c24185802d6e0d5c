#include "sources/appio/appio_source.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest/locks.h"
#include "base/guest/signals.h"
#include "base/text/text.h"
#include "os/tasks.h"
#include "sources/appio/events.h"

#define NEEDS_LIBRARY                                                                              \
    "appio needs LD_PRELOAD=" APPIO_LIBRARY                                                        \
    " from Tally's lib folder, or -ltally-appio; io needs neither"

/* What an event's value is made of. */
struct reading {
    uint64_t total;
    uint64_t calls;
};

struct appio_meter {
    struct meter meter;
    const struct appio_event *event;
    struct appio_interface *library;
    pid_t thread;
    struct reading origin; /* at the start, for a gauge */
};

/* ---- The library ---- */

/* Tally defers signals wherever it does I/O, and no code of the program's runs meanwhile. */
static bool is_call_of_tally(void)
{
    return signals_defer_depth() > 0;
}

/* A library that dlopen() brought comes after the C library, and would count 0 for ever. */
static bool sees_calls(struct appio_interface *library)
{
    uint64_t before = library->counts()->calls_of_tally;

    library->is_call_of_tally = is_call_of_tally;
    library->user_count++;
    lseek(-1, 0, SEEK_CUR);
    library->user_count--;
    return library->counts()->calls_of_tally != before;
}

/* NULL unless the program's calls go through it. */
static struct appio_interface *find_library(void)
{
    lock(LOCK_NODE);

    struct appio_interface *library = dlsym(RTLD_DEFAULT, APPIO_SYMBOL);
    if (!library)
        dlerror(); /* or the program would find our failure there */
    unlock(LOCK_NODE);
    return library && sees_calls(library) ? library : NULL;
}

/* ---- Names ---- */

static bool is_gauge(const struct appio_event *event)
{
    return event->form == APPIO_MEAN || event->form == APPIO_STILL_OPEN;
}

static int resolve(const char *name, struct tally_event *event)
{
    if (!text_after(name, APPIO_PREFIX))
        return TALLY_ENOEVENT;
    for (const struct appio_event *known = appio_events; known->name; known++) {
        if (text_same(name, known->name)) {
            *event = (struct tally_event){ .description = known->description,
                                           .unit = known->unit,
                                           .scale = 1,
                                           .kind = TALLY_KIND_NODE,
                                           .is_gauge = is_gauge(known),
                                           .source = &appio_source,
                                           .detail = known };
            return 0;
        }
    }
    return fail(TALLY_ENOEVENT, "tally list --source appio shows the names");
}

static int list_all(tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (const struct appio_event *event = appio_events; event->name && result == 0; event++)
        result =
            visit(&(struct tally_listed_event){ event->name, event->description, TALLY_KIND_NODE },
                  context);
    return result;
}

/* The names are listed even without the library, so that PAPI's READ_BYTES is never taken for
 * io:::read_bytes. */
static int list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    return kinds & TALLY_KIND_NODE ? list_all(visit, context) : 0;
}

static int list_named(const struct source_listing *listing)
{
    if (!text_same(listing->name, appio_source.name))
        return TALLY_ENOEVENT;
    if (!find_library())
        return fail(TALLY_EUNSUPPORTED, NEEDS_LIBRARY);
    return list_all(listing->visit, listing->context);
}

/* ---- Counting ---- */

static uint64_t successes(const struct appio_counts *counts, enum appio_call call)
{
    return counts->totals[call][APPIO_CALLS] - counts->totals[call][APPIO_ERRORS];
}

static struct reading take_reading(const struct appio_meter *self)
{
    const struct appio_event *event = self->event;
    const struct appio_counts *counts = self->library->counts();

    if (event->form == APPIO_STILL_OPEN)
        return (struct reading){ successes(counts, APPIO_OPEN) - successes(counts, APPIO_CLOSE) };
    return (struct reading){ counts->totals[event->call][event->total],
                             counts->totals[event->call][APPIO_CALLS] };
}

static int start(struct meter *meter)
{
    struct appio_meter *self = (struct appio_meter *)meter;

    if (self->thread != own_thread_id())
        return fail(TALLY_EUNSUPPORTED, "only the thread that appio counts can start it");
    self->origin = take_reading(self);
    return 0;
}

static int lose(struct snapshot *snapshot, const char *reason)
{
    snapshot->has_failed = true;
    snapshot->loss = reason;
    return 0;
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    const struct appio_meter *self = (struct appio_meter *)meter;

    snapshot->clock = (struct page_clock){ .origin_ns = clock_ns(CLOCK_MONOTONIC) };
    snapshot->is_gauge = is_gauge(self->event);
    if (self->thread != own_thread_id())
        return lose(snapshot, "only the thread that appio counts can read it");

    struct reading now = take_reading(self);
    uint64_t count = now.total - self->origin.total;
    uint64_t calls = now.calls - self->origin.calls;

    if (self->event->form == APPIO_MEAN && calls > 0)
        count /= calls;
    if (self->event->form == APPIO_MICROSECONDS)
        count /= NS_PER_US;
    snapshot->counts[0] = count;
    return 0;
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    (void)in_forked_child;
    ((struct appio_meter *)meter)->library->user_count--;
    free(meter);
}

static const struct meter_ops ops = { .start = start, .read = read_meter, .close = close_meter };

static int open_term(struct plan *plan, size_t term)
{
    const struct tally_set_options *options = plan->options;
    pid_t thread = own_thread_id();

    if (options->target != TALLY_TARGET_THREAD || (options->id && options->id != thread) ||
        options->inherit || options->cpus)
        return fail(TALLY_EUNSUPPORTED, "appio counts only the calling thread, in a program's own "
                                        "sets and regions; io counts other targets");

    struct appio_interface *library = find_library();
    if (!library)
        return fail(TALLY_EUNSUPPORTED, NEEDS_LIBRARY);

    struct appio_meter *self = malloc(sizeof *self);
    if (!self)
        return fail_no_memory();
    *self = (struct appio_meter){ { .ops = &ops, .count = 1, .terms = { (uint16_t)term } },
                                  plan->terms[term].event->detail,
                                  library,
                                  thread };
    library->user_count++;
    plan_add(plan, &self->meter);
    return 0;
}

const struct source appio_source = {
    .name = "appio",
    .resolve = resolve,
    .list = list,
    .list_named = list_named,
    .open_term = open_term,
};
