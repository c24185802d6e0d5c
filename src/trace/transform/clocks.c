/* Sets the ranks' clocks so that no message arrives before it leaves. Each of three remedies is
 * used only for what the one before it leaves: a fit of offsets and drifts, local shifts, and
 * moving a message's own end. Clocks that contradict no message stay as they are. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "trace/transform/clocks/fit.h"
#include "trace/transform/clocks/shifts.h"
#include "trace/transform/transform.h"

#define VARIABLE "TALLY_CLOCKS"

static double milliseconds(int64_t time_ns)
{
    return (double)time_ns / NS_PER_MS;
}

static uint64_t count_backward_messages(const struct trace *trace)
{
    uint64_t count = 0;

    for (size_t i = 0; i < trace->rank_count; i++) {
        const struct rank *rank = trace->ranks[i];

        BUFFER_FOR_EACH (const struct message_end, send, &rank->message_ends)
            if (send->is_send && send->is_matched)
                count += clock_map_ns(&trace->ranks[send->partner_rank]->clock,
                                      message_partner(trace, send)->time_ns) <
                         clock_map_ns(&rank->clock, send->time_ns);
    }
    return count;
}

static void map_message_times(struct trace *trace)
{
    for (size_t i = 0; i < trace->rank_count; i++)
        BUFFER_FOR_EACH (struct message_end, end, &trace->ranks[i]->message_ends)
            end->time_ns = clock_map_ns(&trace->ranks[i]->clock, end->time_ns);
}

static void delay_backward_receives(struct trace *trace)
{
    for (size_t i = 0; i < trace->rank_count; i++)
        BUFFER_FOR_EACH (struct message_end, end, &trace->ranks[i]->message_ends)
            if (end->is_matched && !end->is_send)
                end->time_ns = MAX(end->time_ns, message_partner(trace, end)->time_ns);
}

static void report_fit(struct trace *trace, uint64_t backward_count, struct fit_result fit)
{
    const struct label *bound = label_from_format(
        &trace->labels,
        "the error that is left has no bound, since not all ranks answer each other");

    if (fit.error_bound_ns != NO_TIME)
        bound = label_from_format(&trace->labels, "they now agree within %.3f ms",
                                  milliseconds((fit.error_bound_ns + 999) / 1000 * 1000));
    trace_log_note(trace,
                   "%" PRIu64 " message%s seemed to arrive before leaving, so the ranks' clocks "
                   "were moved by up to %.3f ms; %s",
                   backward_count, backward_count == 1 ? "" : "s",
                   milliseconds(fit.largest_move_ns), bound->text);
}

static void correct_clocks(struct trace *trace, uint64_t backward_count)
{
    struct fit_result fit = fit_clocks(trace);
    struct shift_result shifts = { 0 };
    uint64_t left_count = count_backward_messages(trace);

    if (left_count > 0) {
        shifts = shift_clocks(trace);
        left_count = count_backward_messages(trace);
    }
    map_message_times(trace);
    if (left_count > 0)
        delay_backward_receives(trace);

    if (fit.error_bound_ns != NO_TIME)
        fit.error_bound_ns += shifts.largest_ns;
    report_fit(trace, backward_count, fit);
    if (shifts.count > 0)
        trace_log_note(
            trace,
            "no steady clock fits all messages, so ranks were also shifted forward by up "
            "to %.3f ms, which lengthens what was under way; places: %" PRIu64,
            milliseconds(shifts.largest_ns), shifts.count);
    if (left_count > 0)
        trace_log_note(trace,
                       "messages that contradict the order of others, and are shown as arriving "
                       "when they leave: %" PRIu64,
                       left_count);
}

static bool set_clocks(struct trace *trace, size_t thread_count)
{
    const char *choice = getenv(VARIABLE);
    bool keeps_clocks = choice && strcmp(choice, "barriers") == 0;

    (void)thread_count;
    if (choice && *choice && !keeps_clocks && strcmp(choice, "messages") != 0) {
        log_error(VARIABLE " is '%.100s'; set it to messages, which is the default, or to barriers",
                  choice);
        return false;
    }

    uint64_t backward_count = count_backward_messages(trace);
    if (backward_count > 0 && !keeps_clocks) {
        correct_clocks(trace, backward_count);
        return true;
    }
    map_message_times(trace);
    if (backward_count > 0)
        trace_log_note(trace,
                       "messages that seem to arrive before they leave, since the ranks' clocks "
                       "agree only roughly: %" PRIu64,
                       backward_count);
    return true;
}

const struct transform clocks_transform = { .prepare = set_clocks };
