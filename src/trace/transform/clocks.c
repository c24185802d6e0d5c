/* Sets the ranks' clocks so that no message arrives before it leaves. Hosts are first aligned by
 * their collectives. Then clocks that contradict no message stay as they are. Each remedy is used
 * only for what those before it leave:
 *
 * 1. a fit of each rank's offset and drift;
 * 2. a send that was recorded late moves to the beginning of its call;
 * 3. a rank is shifted forward locally;
 * 4. a receive that was recorded early, or contradicts the order of others, moves to its send. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"
#include "trace/transform/clocks/fit.h"
#include "trace/transform/clocks/hosts.h"
#include "trace/transform/clocks/shifts.h"
#include "trace/transform/transform.h"

#define VARIABLE "TALLY_CLOCKS"

static double milliseconds(int64_t time_ns)
{
    return (double)time_ns / NS_PER_MS;
}

struct clocks {
    struct trace *trace;
    size_t thread_count;
};

struct backward_messages {
    const struct trace *trace;
    bool is_lenient;
    _Atomic uint64_t count;
};

static void count_backward_sends(void *any, size_t index)
{
    struct backward_messages *backward = any;
    const struct trace *trace = backward->trace;
    const struct rank *rank = trace->ranks[index];
    bool is_lenient = backward->is_lenient;
    uint64_t count = 0;

    BUFFER_FOR_EACH (const struct message_end, send, &rank->message_ends) {
        if (!send->is_send || !send->is_matched)
            continue;

        const struct message_end *receive = message_partner(trace, send);
        int64_t sent_ns = is_lenient ? earliest_departure_ns(send) : send->time_ns;
        if (!is_lenient || !receive->may_be_early)
            count += clock_map_ns(&trace->ranks[send->partner_rank]->clock, receive->time_ns) <
                     clock_map_ns(&rank->clock, sent_ns);
    }
    backward->count += count;
}

/* See fit_clocks() for `is_lenient`. */
static uint64_t count_backward_messages(struct clocks clocks, bool is_lenient)
{
    struct backward_messages backward = { clocks.trace, is_lenient };

    thread_pool_for_each(clocks.thread_count, clocks.trace->rank_count, count_backward_sends,
                         &backward);
    return backward.count;
}

static void map_message_times(void *any, size_t index)
{
    struct rank *rank = ((struct trace *)any)->ranks[index];

    BUFFER_FOR_EACH (struct message_end, end, &rank->message_ends) {
        int64_t earliest_ns = clock_map_ns(&rank->clock, earliest_departure_ns(end));

        end->time_ns = clock_map_ns(&rank->clock, end->time_ns);
        end->lateness_ns = end->time_ns - earliest_ns;
    }
}

struct moved_ends {
    uint64_t send_count, receive_count;
};

static struct moved_ends move_backward_ends(struct trace *trace)
{
    struct moved_ends moved = { 0 };

    for (size_t i = 0; i < trace->rank_count; i++) {
        BUFFER_FOR_EACH (struct message_end, send, &trace->ranks[i]->message_ends) {
            struct message_end *receive =
                send->is_send && send->is_matched ? message_partner(trace, send) : NULL;

            if (!receive || receive->time_ns >= send->time_ns)
                continue;
            if (send->lateness_ns > 0 && !receive->may_be_early) {
                send->time_ns = earliest_departure_ns(send);
                send->lateness_ns = 0;
                moved.send_count++;
            }
            moved.receive_count += receive->time_ns < send->time_ns;
            receive->time_ns = MAX(receive->time_ns, send->time_ns);
        }
    }
    return moved;
}

/* The times as recorded are tried first, since they are mostly right and say more. */
static struct fit_result fit_strictly_if_possible(struct clocks clocks, bool *fits_all)
{
    struct trace *trace = clocks.trace;
    struct clock_map *before = must_have(calloc(trace->rank_count, sizeof *before));

    for (size_t i = 0; i < trace->rank_count; i++)
        before[i] = trace->ranks[i]->clock;

    struct fit_result fit = fit_clocks(trace, false);
    *fits_all = count_backward_messages(clocks, false) == 0;
    if (!*fits_all) {
        for (size_t i = 0; i < trace->rank_count; i++)
            trace->ranks[i]->clock = before[i];
        fit = (struct fit_result){ 0, NO_TIME };
        *fits_all = count_backward_messages(clocks, true) == 0;
    }
    if (!*fits_all) {
        fit = fit_clocks(trace, true);
        *fits_all = count_backward_messages(clocks, true) == 0;
    }
    free(before);
    return fit;
}

/* Ranks are only ever moved forward. A recording's time counts from its earliest rank, and would
 * begin with as much idle time as that has been moved. */
static void begin_at_zero(struct trace *trace)
{
    int64_t earliest_ns = INT64_MAX;

    for (size_t i = 0; i < trace->rank_count; i++)
        earliest_ns = MIN(earliest_ns,
                          clock_map_linear_ns(&trace->ranks[i]->clock, trace->ranks[i]->begin_ns));
    for (size_t i = 0; i < trace->rank_count; i++) {
        struct clock_map *clock = &trace->ranks[i]->clock;

        clock->offset_ns -= earliest_ns;
        BUFFER_FOR_EACH (struct clock_shift, shift, &clock->shifts)
            shift->from_ns -= earliest_ns;
    }
}

static void correct_clocks(struct clocks clocks, uint64_t backward_count)
{
    struct trace *trace = clocks.trace;
    bool fits_all;
    struct fit_result fit = fit_strictly_if_possible(clocks, &fits_all);
    struct shift_result shifts = fits_all ? (struct shift_result){ 0 } : shift_clocks(trace);
    char bound[100] = "the error that is left has no bound, since not all ranks get answers";

    if (fit.largest_move_ns == 0 && shifts.count == 0)
        return;
    if (trace->has_mpi)
        begin_at_zero(trace);
    if (fit.error_bound_ns != NO_TIME) {
        int64_t bound_us = (fit.error_bound_ns + shifts.largest_ns) / (int64_t)NS_PER_US + 1;

        snprintf(bound, sizeof bound, "they now agree within %.3f ms", (double)bound_us / 1000);
    }
    trace_log_note(trace,
                   "%" PRIu64 " message%s seemed to arrive before leaving, so the ranks' clocks "
                   "were moved by up to %.3f ms; %s",
                   backward_count, backward_count == 1 ? "" : "s",
                   milliseconds(fit.largest_move_ns), bound);
    if (shifts.count > 0)
        trace_log_note(trace,
                       "no steady clock fits all messages, so ranks were also shifted forward by "
                       "up to %.3f ms, which lengthens what was under way; places: %" PRIu64,
                       milliseconds(shifts.largest_ns), shifts.count);
}

static void correct_hosts(struct trace *trace)
{
    struct host_alignment hosts = align_hosts(trace);

    trace->has_aligned_hosts = hosts.has_all;
    if (hosts.largest_move_ns == 0)
        return;
    begin_at_zero(trace);
    trace_log_note(trace,
                   "the ends of collectives show that the hosts' clocks differed by up to %.3f ms, "
                   "so they were aligned, to about %.3f ms",
                   milliseconds(hosts.largest_move_ns), milliseconds(hosts.noise_ns));
}

static void note_count(struct trace *trace, const char *what, uint64_t count)
{
    if (count > 0)
        trace_log_note(trace, "%s: %" PRIu64, what, count);
}

static bool set_clocks(struct trace *trace, size_t thread_count)
{
    const char *choice = getenv(VARIABLE);
    bool keeps_clocks = choice && strcmp(choice, "barriers") == 0;
    struct clocks clocks = { trace, thread_count };

    if (choice && *choice && !keeps_clocks && strcmp(choice, "messages") != 0) {
        log_error(VARIABLE " is '%.100s'; set it to messages, which is the default, or to barriers",
                  choice);
        return false;
    }

    if (!keeps_clocks)
        correct_hosts(trace);

    uint64_t backward_count = count_backward_messages(clocks, false);
    if (!keeps_clocks && backward_count > 0)
        correct_clocks(clocks, backward_count);
    thread_pool_for_each(thread_count, trace->rank_count, map_message_times, trace);
    if (keeps_clocks) {
        note_count(trace,
                   "messages that seem to arrive before they leave, since the ranks' clocks "
                   "agree only roughly",
                   backward_count);
        return true;
    }

    struct moved_ends moved = move_backward_ends(trace);
    note_count(trace,
               "sends that were recorded after their message had arrived, and are shown at the "
               "beginning of their call",
               moved.send_count);
    note_count(
        trace,
        "receives that were recorded before their message had left, and are shown when it leaves",
        moved.receive_count);
    return true;
}

const struct transform clocks_transform = { .prepare = set_clocks };
