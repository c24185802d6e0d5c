#include "trace/read/starpu/messages.h"

#include <inttypes.h>

#include "base/log.h"
#include "trace/read/starpu/level.h"

enum {
    ANY_SOURCE = -1,
    ENDS_PER_BATCH = 2048
};

/* MPI keeps the order of the messages that have all three of these in common. */
struct channel {
    int source, target;
    int64_t tag;
    struct receipt *waiting;
    struct channel *same_hash;
};

/* A rank's MPI thread. */
struct port {
    uint32_t track;
    struct level in, out;
};

struct timed_send {
    int64_t time_ns;
    struct send *send;
};

static struct channel *channel_of(struct messages *messages, int source, int target, int64_t tag,
                                  bool makes)
{
    uint64_t ranks = (uint64_t)(uint32_t)source << 32 | (uint32_t)target;
    uint64_t hash = id_mix(id_mix(0, ranks), (uint64_t)tag);
    struct channel *chain = id_map_get(&messages->channels, hash);

    for (struct channel *channel = chain; channel; channel = channel->same_hash)
        if (channel->source == source && channel->target == target && channel->tag == tag)
            return channel;
    if (!makes)
        return NULL;
    chain = ARENA_NEW(&messages->arena, struct channel, source, target, tag, .same_hash = chain);
    id_map_put(&messages->channels, hash, chain);
    return chain;
}

static struct port *port_of(struct messages *messages, uint32_t track)
{
    struct port *port = id_map_get(&messages->ports, track);

    if (!port) {
        port = ARENA_NEW(&messages->arena, struct port, track);
        id_map_put(&messages->ports, track, port);
    }
    return port;
}

static struct receipt *take_receipt(struct messages *messages, int source,
                                    const struct message *message)
{
    struct channel *channel =
        channel_of(messages, source, message->receive.rank, message->tag, false);
    struct receipt *receipt = channel ? channel->waiting : NULL;

    if (receipt)
        channel->waiting = receipt->next;
    return receipt;
}

static bool pair(struct messages *messages, struct send *send, int source)
{
    struct receipt *receipt = take_receipt(messages, source, &send->message);

    if (!receipt)
        return false;
    send->message.receive = receipt->end;
    send->source = port_of(messages, send->track);
    send->target = port_of(messages, receipt->track);
    receipt->track = RUN_TRACK; /* marks it as taken */
    return true;
}

static int compare_times(const void *left, const void *right)
{
    const struct timed_send *a = left;
    const struct timed_send *b = right;

    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->send, b->send);
}

static void list_receipts(struct messages *messages)
{
    struct receipt *receipts = BUFFER_ITEMS(&messages->receipts, struct receipt);

    for (size_t i = BUFFER_COUNT(&messages->receipts, struct receipt); i-- > 0;) {
        struct receipt *receipt = &receipts[i];
        int source = receipt->source < 0 ? ANY_SOURCE : receipt->source;
        struct channel *channel =
            channel_of(messages, source, receipt->end.rank, receipt->tag, true);

        receipt->next = channel->waiting;
        channel->waiting = receipt;
    }
}

static void count_unsent(struct messages *messages, const struct run *run)
{
    BUFFER_FOR_EACH (struct receipt, receipt, &messages->receipts) {
        if (receipt->track == RUN_TRACK)
            continue;
        if (receipt->source < 0 || run_has_rank(run, receipt->source))
            messages->unsent_count++;
        else
            messages->cut_off_count++;
    }
}

static bool takes_time(const struct message *message)
{
    return message->receive.time_ns > message->send.time_ns;
}

void messages_match(struct messages *messages, const struct run *run)
{
    size_t matched = 0;

    list_receipts(messages);
    BUFFER_FOR_EACH (struct send, send, &messages->sends) {
        pair(messages, send, send->message.send.rank);
        BUFFER_ADD(&messages->departures, struct timed_send, send->message.send.time_ns, send);
    }
    buffer_sort(&messages->departures, sizeof(struct timed_send), compare_times);

    /* Receives from any source take the earliest of the sends that are left. */
    BUFFER_FOR_EACH (struct timed_send, departure, &messages->departures) {
        struct send *send = departure->send;
        struct message *message = &send->message;

        if (!send->target && !pair(messages, send, ANY_SOURCE)) {
            if (run_has_rank(run, message->receive.rank))
                messages->unreceived_count++;
            else
                messages->cut_off_count++;
            continue;
        }
        message->id = matched;
        BUFFER_ITEMS(&messages->departures, struct timed_send)[matched++] = *departure;
        if (takes_time(message))
            BUFFER_ADD(&messages->arrivals, struct timed_send, message->receive.time_ns, send);
        else
            messages->reversed_count++;
    }
    messages->departures.length = matched * sizeof(struct timed_send);
    buffer_sort(&messages->arrivals, sizeof(struct timed_send), compare_times);
    count_unsent(messages, run);
    buffer_free(&messages->receipts);
}

static void emit_bandwidths(struct buffer *timeline, const struct timed_send *end, bool has_arrived)
{
    const struct send *send = end->send;
    const struct message *message = &send->message;
    double rate = megabytes_per_second(message->size,
                                       (double)(message->receive.time_ns - message->send.time_ns));

    BUFFER_ADD(timeline, struct variable_entry,
               { end->time_ns, send->source->track, ENTRY_VARIABLE, VARIABLE_MPI_OUT },
               level_change(&send->source->out, rate, has_arrived));
    BUFFER_ADD(timeline, struct variable_entry,
               { end->time_ns, send->target->track, ENTRY_VARIABLE, VARIABLE_MPI_IN },
               level_change(&send->target->in, rate, has_arrived));
}

static void emit_link_end(struct buffer *timeline, const struct send *send)
{
    const struct message *message = &send->message;

    BUFFER_ADD(timeline, struct link_entry,
               { message->receive.time_ns, send->target->track, ENTRY_LINK_END, LINK_MESSAGE },
               message->send.time_ns, message->id, message->size, send->source->track,
               (uint32_t)message->tag);
}

static void depart(struct batch *batch, const struct timed_send *departure)
{
    struct buffer *timeline = &batch->topics[TOPIC_TIMELINE];
    const struct send *send = departure->send;
    const struct message *message = &send->message;

    if (takes_time(message))
        emit_bandwidths(timeline, departure, false);
    BUFFER_ADD(timeline, struct link_begin_entry,
               { { departure->time_ns, send->source->track, ENTRY_LINK_BEGIN, LINK_MESSAGE },
                 message->receive.time_ns,
                 message->id,
                 message->size,
                 send->target->track,
                 (uint32_t)message->tag },
               send->cargo, message->tag, message->priority, message->type);
    if (!takes_time(message))
        emit_link_end(timeline, send);
    buffer_append(&batch->topics[TOPIC_MESSAGES], message, sizeof *message);
    BUFFER_ADD(&batch->topics[TOPIC_GRAPH], struct graph_item, GRAPH_MESSAGE, .message = message);
}

static const struct timed_send *item_at(const struct buffer *list, size_t index)
{
    bool is_there = index < BUFFER_COUNT(list, struct timed_send);

    return is_there ? &BUFFER_ITEMS(list, struct timed_send)[index] : NULL;
}

bool messages_fill(struct messages *messages, struct batch *batch)
{
    for (int i = 0; i < ENDS_PER_BATCH; i++) {
        const struct timed_send *departure = item_at(&messages->departures, messages->departed);
        const struct timed_send *arrival = item_at(&messages->arrivals, messages->arrived);

        if (arrival && (!departure || arrival->time_ns <= departure->time_ns)) {
            emit_link_end(&batch->topics[TOPIC_TIMELINE], arrival->send);
            emit_bandwidths(&batch->topics[TOPIC_TIMELINE], arrival, true);
            messages->arrived++;
        } else if (departure) {
            depart(batch, departure);
            messages->departed++;
        } else {
            return i > 0;
        }
    }
    return true;
}

void messages_report(const struct messages *messages)
{
    if (messages->cut_off_count)
        log_warning("messages left out, to or from missing ranks: %" PRIu64,
                    messages->cut_off_count);
    if (messages->unreceived_count)
        log_warning("sends left out, since no receive matches: %" PRIu64,
                    messages->unreceived_count);
    if (messages->unsent_count)
        log_warning("receives left out, since no send matches: %" PRIu64, messages->unsent_count);
    if (messages->reversed_count)
        log_note("messages that seem to arrive before they leave, since the ranks' clocks "
                 "agree only roughly: %" PRIu64,
                 messages->reversed_count);
}

void messages_free(struct messages *messages)
{
    buffer_free(&messages->sends);
    buffer_free(&messages->receipts);
    buffer_free(&messages->departures);
    buffer_free(&messages->arrivals);
    id_map_free(&messages->channels);
    id_map_free(&messages->ports);
    arena_free(&messages->arena);
}
