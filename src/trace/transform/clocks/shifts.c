/* Replays the messages in an order in which each send comes before its receive, as Lamport's
 * clocks do. A shift applies to the whole rank, so each of its tracks keeps its order. */
#include "trace/transform/clocks/shifts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"

struct step {
    int64_t time_ns; /* with no shift */
    uint32_t end;
    bool is_send;
};

struct replay {
    struct buffer steps; /* in time order */
    size_t next;
    int64_t *sent_ns; /* for each end: when it left, or NO_TIME until it is replayed */
    bool is_waiting;  /* for the send of its next step */
    size_t walk;      /* the last that passed here in the search for a cycle */
};

struct shifter {
    struct trace *trace;
    struct replay *replays;
    struct buffer ready; /* uint32_t: ranks that can go on */
    size_t walk_count;
    struct shift_result result;
};

/* A shift moves all that has one time, so receives come before the sends of that time. */
static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;

    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    return a->is_send != b->is_send ? COMPARE(a->is_send, b->is_send) : COMPARE(a->end, b->end);
}

static void replay_begin(struct replay *replay, const struct rank *rank)
{
    const struct message_end *ends = BUFFER_ITEMS(&rank->message_ends, struct message_end);
    size_t count = BUFFER_COUNT(&rank->message_ends, struct message_end);

    replay->sent_ns = must_have(calloc(count + 1, sizeof *replay->sent_ns));
    for (uint32_t i = 0; i < count; i++) {
        replay->sent_ns[i] = NO_TIME;
        if (ends[i].is_matched && !ends[i].may_be_early)
            BUFFER_ADD(&replay->steps, struct step,
                       clock_map_linear_ns(&rank->clock, earliest_departure_ns(&ends[i])), i,
                       ends[i].is_send);
    }
    buffer_sort(&replay->steps, sizeof(struct step), compare_steps);
}

/* NULL after the last. */
static const struct step *next_step(const struct shifter *shifter, uint32_t rank)
{
    const struct replay *replay = &shifter->replays[rank];

    if (replay->next == BUFFER_COUNT(&replay->steps, struct step))
        return NULL;
    return &BUFFER_ITEMS(&replay->steps, struct step)[replay->next];
}

static const struct message_end *next_end(const struct shifter *shifter, uint32_t rank)
{
    const struct buffer *ends = &shifter->trace->ranks[rank]->message_ends;

    return &BUFFER_ITEMS(ends, struct message_end)[next_step(shifter, rank)->end];
}

static void wake(struct shifter *shifter, uint32_t rank)
{
    if (shifter->replays[rank].is_waiting)
        BUFFER_ADD(&shifter->ready, uint32_t, rank);
    shifter->replays[rank].is_waiting = false;
}

static void shift_to(struct shifter *shifter, struct clock_map *clock, const struct step *step,
                     int64_t time_ns)
{
    BUFFER_ADD(&clock->shifts, struct clock_shift, step->time_ns, time_ns - step->time_ns);
    shifter->result.count++;
    shifter->result.largest_ns = MAX(shifter->result.largest_ns, time_ns - step->time_ns);
}

static void run_until_blocked(struct shifter *shifter, uint32_t rank)
{
    struct replay *replay = &shifter->replays[rank];
    struct clock_map *clock = &shifter->trace->ranks[rank]->clock;

    for (const struct step *step; (step = next_step(shifter, rank)); replay->next++) {
        const struct message_end *end = next_end(shifter, rank);
        int64_t time_ns = step->time_ns + clock_map_shift_ns(clock, step->time_ns);

        if (step->is_send) {
            replay->sent_ns[step->end] = time_ns;
            wake(shifter, end->partner_rank);
            continue;
        }

        int64_t sent_ns = shifter->replays[end->partner_rank].sent_ns[end->partner];
        if (sent_ns == NO_TIME) {
            replay->is_waiting = true;
            return;
        }
        if (sent_ns > time_ns)
            shift_to(shifter, clock, step, sent_ns);
    }
}

static void run_ready(struct shifter *shifter)
{
    while (shifter->ready.length > 0)
        run_until_blocked(shifter, *BUFFER_POP(&shifter->ready, uint32_t));
}

/* All that are left wait, so following them leads into a cycle. One receive in it is passed over.
 */
static void break_cycle(struct shifter *shifter, uint32_t rank)
{
    size_t walk = ++shifter->walk_count;

    for (; shifter->replays[rank].walk != walk; rank = next_end(shifter, rank)->partner_rank)
        shifter->replays[rank].walk = walk;
    shifter->replays[rank].next++;
    wake(shifter, rank);
}

struct shift_result shift_clocks(struct trace *trace)
{
    uint32_t count = (uint32_t)trace->rank_count;
    struct shifter shifter = { trace, must_have(calloc(count, sizeof(struct replay))) };

    for (uint32_t rank = 0; rank < count; rank++) {
        replay_begin(&shifter.replays[rank], trace->ranks[rank]);
        BUFFER_ADD(&shifter.ready, uint32_t, rank);
    }
    run_ready(&shifter);
    for (uint32_t rank = 0; rank < count; rank++) {
        while (next_step(&shifter, rank)) {
            break_cycle(&shifter, rank);
            run_ready(&shifter);
        }
    }
    for (uint32_t rank = 0; rank < count; rank++) {
        buffer_free(&shifter.replays[rank].steps);
        free(shifter.replays[rank].sent_ns);
    }
    buffer_free(&shifter.ready);
    free(shifter.replays);
    return shifter.result;
}
