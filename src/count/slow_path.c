#include "count/slow_path.h"

#include <string.h>

#include "base/guest/guest.h"
#include "base/text/text.h"
#include "count/meters.h"
#include "count/overflow/overflow.h"

static int start_meters(struct tally_set *set)
{
    set_stop_started_meters(set);
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct part *part = &set->body.parts[i];

        struct meter *meter = part->meter;
        int result = meter->ops->start ? meter->ops->start(meter) : 0;

        if (result < 0) {
            set_name_error(set, meter->terms[0], "start");
            set_stop_started_meters(set);
            return result;
        }
        part->is_started = true;
    }
    return 0;
}

/* Lets the calling thread take the fast path from now on, if the set allows it. */
static void open_gate(struct tally_set *set)
{
    struct meter *meter = set->body.meters;

    if (!meter || !meter->ops->grant_access ||
        !meter->ops->grant_access(meter, &set->access, &set->gate))
        return;

    bool in_user_space = set->access.pages[0] && set->access.pages[0]->index != 0;
    set->body.reads_in_user_space = in_user_space;
    if (set->body.is_plain)
        set->gate =
            thread_token() | (in_user_space ? 0 : GATE_SYSTEM_CALL) | (set->gate & GATE_STOPPED);
}

static void note_new_window(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.member_count; i++)
        set->body.members[i].highest_estimate = 0;
    set->body.windows_begun++;
}

/* The order is the opposite of a read's, so that the first meter counts as little as possible of
 * the others' reading. */
static int take_first_snapshots(struct tally_set *set)
{
    for (size_t i = set->body.part_count; i-- > 0;) {
        struct part *part = &set->body.parts[i];
        int result = window_take_snapshot(set, part->meter, &part->begin);

        if (result == 0 && part->begin.is_stale)
            result = fail(TALLY_ENOTARGET, "its target has ended");
        if (result < 0) {
            set_name_error(set, part->meter->terms[0], "start");
            return result;
        }
    }
    return 0;
}

static int try_start(struct tally_set *set)
{
    int result = set->body.overflow ? overflow_prepare(set) : 0;

    if (result == 0)
        result = start_meters(set);
    if (result < 0) {
        overflow_end(set->body.overflow);
        return result;
    }
    set->has_last_window = false;
    note_new_window(set);
    set->first_part.end.has_failed = false;
    open_gate(set);
    result = take_first_snapshots(set);
    if (result < 0) {
        set_stop_meters(set);
        return result;
    }
    atomic_fetch_and(&set->gate, ~(uintptr_t)GATE_STOPPED);
    if (set->body.overflow)
        overflow_begin(set->body.overflow);
    return 0;
}

/* Overflow has a timer and a listener to set up, which a jump must not leave half done. */
static int try_start_safely(struct tally_set *set)
{
    if (!set->body.overflow)
        return try_start(set);

    DEFER_SIGNALS;
    return try_start(set);
}

static int open_meters_again(struct tally_set *set)
{
    GUEST_CALL;

    return set->body.life == SET_NEEDS_METERS ? set_open_meters(set) : set_reopen_meters(set);
}

int slow_path_start(struct tally_set *set, const char *call)
{
    KEEP_ERRNO;
    int result = set_check(set, call);

    if (result < 0)
        return result;
    if (set_is_running(set))
        return fail(TALLY_ERUNNING, "%s: the set is running already", call);
    if (set->body.life != SET_OPEN && (result = open_meters_again(set)) < 0)
        return result;

    if ((result = try_start_safely(set)) != TALLY_ELOST)
        return result;

    /* Counters that others took while the set was stopped come back when they are enabled anew. */
    result = tally_set_is_intact(set) ? 0 : set_reopen_meters(set);
    return result < 0 ? result : try_start_safely(set);
}

/* A signal handler may begin a new window meanwhile, which would mix two. */
static void total_up(struct total *totals, struct tally_set *set, bool reads_meters)
{
    unsigned window;

    do {
        window = set->body.windows_begun;
        memset(totals, 0, set->body.term_count * sizeof *totals);
        for (size_t i = 0; i < set->body.part_count; i++) {
            const struct part *part = &set->body.parts[i];
            struct snapshot now;

            if (reads_meters)
                window_take_snapshot(set, part->meter, &now);
            window_add_part(totals, set, part, &part->begin, reads_meters ? &now : &part->end);
        }
    } while (window != set->body.windows_begun);
}

static int report(struct tally_set *set, struct total *totals, struct output output,
                  bool reads_meters)
{
    if (!output.values && !output.counts)
        return 0;
    total_up(totals, set, reads_meters);
    return window_deliver(set, totals, output);
}

static void take_last_snapshots(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.part_count; i++)
        window_take_snapshot(set, set->body.parts[i].meter, &set->body.parts[i].end);
}

/* The counts of a window that was too short to report stay in the next one, so that sums lose
 * nothing. The same goes for a window in which nothing moved, or a stalled counter would never be
 * noticed in short ones. */
static bool carries_over(const struct tally_set *set, const struct part *part,
                         const struct total *totals, struct output output)
{
    const struct total *total = &totals[part->meter->terms[0]];

    return set_is_running(set) && (output.values || output.counts) &&
           total->loss == STEP_LOSS_TOO_SHORT && (output.values || total->count == 0);
}

static void begin_next_window(struct tally_set *set, const struct total *totals,
                              struct output output)
{
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct part *part = &set->body.parts[i];

        /* An empty window is exactly zero, even if the last one failed. */
        if (!set_is_running(set) && !part->end.is_gauge)
            part->end = (struct snapshot){ 0 };
        if (carries_over(set, part, totals, output))
            part->begin.is_carried = true;
        else
            part->begin = part->end;
        part->begin.continues_sum = output.adds;
    }
    note_new_window(set);
    if (set_is_running(set) && set->body.is_plain && !set->first_part.begin.has_failed)
        open_gate(set);
}

static bool has_failed_meter(const struct tally_set *set)
{
    for (size_t i = 0; i < set->body.part_count; i++)
        if (set->body.parts[i].end.has_failed)
            return true;
    return false;
}

/* The caller has yet to see why the last window was lost, so its error stays unless this fails. */
static int restart_with_new_meters(struct tally_set *set, int result)
{
    GUEST_CALL;
    char error[ERROR_TEXT_MAX];

    text_copy(error, sizeof error, tally_last_error());
    set_stop_meters(set);

    int restarted = set_reopen_meters(set);
    if (restarted == 0)
        restarted = try_start(set);
    if (restarted < 0)
        return restarted;
    error_set("%s", error);
    return result;
}

static int measure(struct tally_set *set, struct total *totals, enum window_action action,
                   struct output output)
{
    bool is_running = set_is_running(set);

    if (action == WINDOW_READ)
        return report(set, totals, output, is_running);
    if (action == WINDOW_STOP)
        overflow_end(set->body.overflow);
    if (is_running)
        take_last_snapshots(set);
    if (action == WINDOW_STOP) {
        set->has_last_window = true;
        set_stop_meters(set);
    }

    int result = report(set, totals, output, false);
    if (action == WINDOW_STOP)
        return result;
    if (is_running && has_failed_meter(set) && !tally_set_is_intact(set))
        return restart_with_new_meters(set, result);
    begin_next_window(set, totals, output);
    return result;
}

/* A read in a signal handler needs totals of its own, on the stack. A set with too many for that
 * defers signals instead. */
static int measure_with_totals(struct tally_set *set, enum window_action action,
                               struct output output)
{
    struct total totals[32];

    if (set->body.term_count <= LENGTH(totals))
        return measure(set, totals, action, output);

    DEFER_SIGNALS;
    return measure(set, set->body.totals, action, output);
}

int slow_path_measure(struct tally_set *set, enum window_action action, struct output output,
                      const char *call)
{
    KEEP_ERRNO;
    int result = set_check(set, call);

    if (result == 0 && set->body.overflow)
        overflow_recover(set->body.overflow);
    if (result == 0 && action == WINDOW_STOP && set->body.overflow) {
        overflow_drain(set->body.overflow);
        result = set_check(set, call);
    }
    if (result < 0)
        return result;
    if (!set_is_running(set) && (action == WINDOW_STOP || !set->has_last_window))
        return fail(TALLY_ESTOPPED, "%s: the set %s", call,
                    set->has_last_window ? "is not running" : "has not been started");
    return measure_with_totals(set, action, output);
}
