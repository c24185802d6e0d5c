#include "recorder/counters.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/guest/guest.h"
#include "count/window.h"
#include "recorder/process.h"
#include "recording/format.h"

#define LOST_EVENTS "some threads' regions lack their counts"

static atomic_size_t claimed_descriptors;

/* ---- Starting and stopping ---- */

/* A recording's events leave the program most of its descriptors. */
static bool claim_descriptors(struct counters *counters)
{
    size_t wanted = counters->columns->count - counters->columns->own_count;
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    if (atomic_fetch_add(&claimed_descriptors, wanted) + wanted <= limit.rlim_cur / 4) {
        counters->claimed_descriptors = wanted;
        return true;
    }
    claimed_descriptors -= wanted;
    error_set("they would take over a quarter of the program's descriptors; raise ulimit -n");
    return false;
}

static void close_set(struct counters *counters)
{
    tally_set_close(counters->set);
    free(counters->totals);
    counters->set = NULL;
    counters->totals = NULL;
}

static void stop(struct counters *counters)
{
    close_set(counters);
    claimed_descriptors -= counters->claimed_descriptors;
    counters->claimed_descriptors = 0;
    counters->plain_set = NULL;
    counters->is_started = false;
}

static int start_set(struct counters *counters, const struct tally_event *const *events)
{
    struct tally_set_options options = { sizeof options, .exact = counters->columns->is_exact };
    int result = tally_set_open_events(&counters->set, events, counters->count, &options);

    if (result < 0)
        return result;
    counters->totals = malloc(counters->set->body.term_count * sizeof *counters->totals);
    result = counters->totals ? tally_set_start(counters->set) : fail_no_memory();
    if (result < 0)
        close_set(counters);
    return result;
}

static bool needs_gpu(const struct tally_event *event)
{
    return tally_event_kind(event) == TALLY_KIND_GPU && !tally_event_is_machine_wide(event);
}

/* A clock keeps the places in the set of the events from `count` on, and of a GPU's. */
static int start_part_of_set(struct counters *counters, size_t count, bool has_gpu)
{
    const struct tally_event **events = calloc(counters->count, sizeof(void *));
    int result = events ? 0 : fail_no_memory();

    for (size_t i = 0; i < counters->count && result == 0; i++) {
        events[i] = counters->columns->events[i];
        if (i >= count || (!has_gpu && needs_gpu(events[i])))
            result = tally_event_find(&events[i], "duration_time");
    }
    if (result == 0)
        result = start_set(counters, events);
    free(events);
    return result;
}

/* A GPU serves one thread, and the others go without it. */
static int start_first_events(struct counters *counters, size_t count)
{
    int result = start_part_of_set(counters, count, true);

    return result == TALLY_ECOUNTERS ? start_part_of_set(counters, count, false) : result;
}

static bool is_counted(const struct counters *counters, size_t index)
{
    return tally_set_event(counters->set, index) == counters->columns->events[index];
}

/* Only exact counts can be subtracted: estimates and ratios need the snapshots. */
static bool is_plain(const struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        if (!is_counted(counters, i))
            return false;
    return counters->set && counters->set->body.is_plain && counters->columns->is_exact &&
           !counters->columns->has_absolute;
}

/* It outlasts a start that fails, since open regions still end, with no counts. */
static bool make_record(struct counters *counters)
{
    counters->record =
        calloc(RECORD_NUMBERS_BEFORE_COUNTS + counters->count, sizeof *counters->record);
    if (counters->record)
        counters->counts = (int64_t *)counters->record + RECORD_NUMBERS_BEFORE_COUNTS;
    return counters->record != NULL;
}

static void free_record(struct counters *counters)
{
    free(counters->record);
    counters->record = NULL;
    counters->counts = NULL;
}

int counters_start(struct counters *counters)
{
    const struct columns *columns = counters->columns;
    int result = 0;

    if (!counters->record && !make_record(counters))
        return fail_no_memory();

    /* What a recording has added is given up before a call of the program's fails. */
    if (columns->count > columns->own_count &&
        (!claim_descriptors(counters) || start_first_events(counters, columns->count) < 0))
        process_note_lost_events(LOST_EVENTS);
    if (columns->own_count > 0 && !counters->set)
        result = start_first_events(counters, columns->own_count);
    if (result < 0) {
        stop(counters);
        return result;
    }
    counters->plain_set = is_plain(counters) ? counters->set : NULL;
    counters->is_started = true;
    return 0;
}

int counters_prepare(const struct counters *counters, struct beginning *beginning)
{
    free(beginning->counts);
    free(beginning->mark);
    beginning->counts = NULL;
    beginning->mark = NULL;
    if (!counters->set)
        return 0;
    if (counters->plain_set)
        beginning->counts = calloc(counters->count, sizeof *beginning->counts);
    else
        beginning->mark = calloc(counters->set->body.part_count, sizeof *beginning->mark);
    return beginning->counts || beginning->mark ? 0 : fail_no_memory();
}

void beginning_free(struct beginning *beginning)
{
    free(beginning->counts);
    free(beginning->mark);
    free(beginning->carried);
    *beginning = (struct beginning){ 0 };
}

void counters_free(struct counters *counters)
{
    stop(counters);
    free_record(counters);
    beginning_free(&counters->start);
}

void counters_after_fork(void)
{
    claimed_descriptors = 0;
}

/* ---- Measuring ---- */

static const char *explain_plain(const struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        if (*tally_set_loss(counters->set, i))
            return tally_set_loss(counters->set, i);
    return "another program has taken their counters";
}

/* Gives the counters' own values, whose differences are exact. */
static bool read_plain(struct counters *counters, uint64_t *counts)
{
    if (tally_set_read_counts(counters->set, (int64_t *)counts) != TALLY_EXACT) {
        counters->loss = explain_plain(counters);
        return false;
    }
    for (size_t i = 0; i < counters->count; i++)
        counts[i] += counters->set->first_part.begin.counts[i];
    return true;
}

bool counters_mark_slowly(struct counters *counters, struct beginning *beginning)
{
    counters->loss = NULL;
    if (!counters->set)
        return true;
    if (!counters->plain_set) {
        KEEP_ERRNO;

        return window_mark(counters->set, beginning->mark) == 0;
    }
    if (read_plain(counters, beginning->counts))
        return true;
    beginning->state = BEGINNING_LOST;
    return false;
}

static void forget_counts(struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        counters->counts[i] = TALLY_REGION_NO_COUNT;
}

static void measure_plain(struct counters *counters, const struct beginning *beginning)
{
    uint64_t *counts = (uint64_t *)counters->counts;

    if (!read_plain(counters, counts)) {
        forget_counts(counters);
        return;
    }
    for (size_t i = 0; i < counters->count; i++)
        counts[i] -= beginning->counts[i];
}

/* For the columns that are absolute, or for the others. */
static void measure_from_mark(struct counters *counters, const struct snapshot *mark,
                              bool is_absolute)
{
    KEEP_ERRNO;

    window_total_since(counters->set, mark, counters->totals);
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->columns->absolute[i] != is_absolute)
            continue;

        struct tally_value value = window_member_value(counters->set, i, counters->totals);
        bool is_missing = value.quality == TALLY_UNMEASURED;

        if (is_missing && !counters->loss)
            counters->loss = window_member_loss(counters->set, i, counters->totals);
        counters->estimates |= value.quality == TALLY_ESTIMATED ? counter_bit(i) : 0;
        counters->counts[i] =
            is_missing || !is_counted(counters, i) ? TALLY_REGION_NO_COUNT : value.count;
    }
}

static void add_carried(struct counters *counters, const struct beginning *beginning, size_t index)
{
    int64_t *count = &counters->counts[index];

    if (beginning->state == BEGINNING_WHOLE || *count == TALLY_REGION_NO_COUNT ||
        tally_event_is_gauge(counters->columns->events[index]))
        return;
    if (beginning->state == BEGINNING_LOST || beginning->carried[index] == TALLY_REGION_NO_COUNT)
        *count = TALLY_REGION_NO_COUNT;
    else
        *count += beginning->carried[index];
    counters->estimates |= beginning->is_estimate ? counter_bit(index) : 0;
}

void counters_measure(struct counters *counters, const struct beginning *beginning)
{
    counters->estimates = 0;
    counters->loss = NULL;
    if (!counters->set) {
        if (counters->counts)
            forget_counts(counters);
        return;
    }
    if (beginning->state == BEGINNING_LOST)
        forget_counts(counters);
    else if (counters->plain_set)
        measure_plain(counters, beginning);
    else
        measure_from_mark(counters, beginning->mark, false);
    if (counters->columns->has_absolute)
        measure_from_mark(counters, NULL, true);
    for (size_t i = 0; i < counters->count; i++)
        add_carried(counters, counters->columns->absolute[i] ? &counters->start : beginning, i);
}

/* ---- Changing counters in the middle of a region ---- */

/* The parts of a user's formula or of a GPU's metric need not add up to the whole. */
static bool adds_up(const struct tally_event *event)
{
    return !(tally_event_kind(event) & TALLY_KIND_DERIVED) && !needs_gpu(event);
}

/* A column that the old counters lack gets `otherwise`. */
static void keep_counts(struct counters *counters, struct beginning *beginning,
                        const struct columns *next, int64_t otherwise)
{
    int64_t *carried = calloc(next->count + 1, sizeof *carried);

    for (size_t i = 0; carried && i < next->count; i++) {
        size_t old =
            columns_find(counters->columns, counters->count, next->events[i], next->absolute[i]);

        if (old == counters->count)
            carried[i] = otherwise;
        else
            carried[i] = adds_up(next->events[i]) ? counters->counts[old] : TALLY_REGION_NO_COUNT;
    }
    free(beginning->carried);
    beginning->carried = carried;
    beginning->state = carried ? BEGINNING_CARRIED : BEGINNING_LOST;
    beginning->is_estimate = counters->estimates != 0;
}

void counters_carry(struct counters *counters, struct beginning *beginning,
                    const struct columns *next)
{
    counters_measure(counters, beginning);
    if (counters->set)
        keep_counts(counters, beginning, next, TALLY_REGION_NO_COUNT);
    else
        beginning->state = BEGINNING_LOST;
}

void counters_stop(struct counters *counters, const struct columns *next)
{
    if (counters->set && counters->columns->has_absolute) {
        counters_measure(counters, &(struct beginning){ BEGINNING_LOST });
        keep_counts(counters, &counters->start, next, 0);
    } else if (counters->set) {
        beginning_free(&counters->start);
    } else if (counters->start.state == BEGINNING_CARRIED) {
        counters->start.state = BEGINNING_LOST;
    }
    stop(counters);
    free_record(counters);
    counters->columns = next;
    counters->count = next->count;
}
