#include "trace/transform/replay/messages.h"

#include "trace/transform/replay/progress.h"

enum {
    /* So that many receives from any source take no quadratic time */
    DEFERRED_COMPARED_MAX = 64
};

/* ---- Channels ---- */

/* Among those of the receiver. */
static uint64_t channel_key(const struct operation *operation, int32_t sender)
{
    return id_mix(id_mix(1, operation->communicator),
                  (uint64_t)(uint32_t)sender << 32 | (uint32_t)operation->tag);
}

/* The first that waits for such a receive, or NULL. */
static struct part *find_send(const struct network *network, const struct open_call *open,
                              const struct operation *receive)
{
    struct part *first = id_map_get(&network->ranks[open->rank->index].channels,
                                    channel_key(receive, receive->peer));

    return first && first->type == OPERATION_SEND ? first : NULL;
}

/* Clocks that are a little off may put a receive's end before its send. */
static void add_flow(struct network *network, const struct part *receive)
{
    if (network->flows && receive->is_message)
        BUFFER_ADD(network->flows, struct flow, FLOW_MESSAGE,
                   { receive->other.time_ns, NO_JOB, receive->other.track },
                   { MAX(receive->end_ns, receive->other.time_ns), NO_JOB, receive->own.track },
                   receive->bytes);
}

static void unlink_part(struct part *part)
{
    struct id_map_slot *channel = id_map_locate(&part->receiver->channels, part->key);
    struct part *first = channel->value;
    struct part *before = first;

    part->is_queued = false;
    if (part == first) {
        channel->value = part->next;
        if (part->next)
            part->next->last = part->last;
        return;
    }
    while (before->next != part)
        before = before->next;
    before->next = part->next;
    if (first->last == part)
        first->last = before;
}

static void pair(struct network *network, struct part *waiting, struct part *part)
{
    unlink_part(waiting);
    part->other = waiting->own;
    waiting->other = part->own;
    part->is_paired = waiting->is_paired = true;
    if (waiting->has_ended && waiting->type == OPERATION_RECEIVE) {
        network->unsent_count--;
        add_flow(network, waiting);
    }
    if (waiting->has_ended)
        free_item(network, waiting);
}

/* Pairs it with the first of the other kind, or else queues it. */
static void match(struct network *network, struct part *part, uint64_t key, bool comes_first)
{
    struct part *first = id_map_get(&part->receiver->channels, key);

    part->key = key;
    if (first && (first->type == OPERATION_SEND) != (part->type == OPERATION_SEND)) {
        pair(network, first, part);
        return;
    }
    part->is_queued = true;
    if (first && !comes_first) {
        part->next = NULL;
        first->last = first->last->next = part;
        return;
    }
    part->next = first;
    part->last = first ? first->last : part;
    id_map_put(&part->receiver->channels, key, part);
}

static void end_part(struct network *network, struct part *part)
{
    part->has_ended = true;
    if (!part->is_queued)
        free_item(network, part);
}

/* ---- Deferred receives. What one from any source or of any tag has got is known when it ends.
 * Until then, so is what is left for a later one that could get the same. ---- */

static bool may_get_same(const struct part *earlier, const struct operation *receive)
{
    return earlier->communicator == receive->communicator &&
           (earlier->peer == OPERATION_ANY || earlier->peer == receive->peer) &&
           (earlier->tag == OPERATION_ANY || earlier->tag == receive->tag);
}

/* Of those before `end`, which may be NULL. */
static size_t count_rivals(const struct rank_state *rank, const struct operation *receive,
                           const struct part *end)
{
    const struct part *earlier = rank->first_deferred;
    size_t count = 0;

    for (int i = 0; earlier != end && i < DEFERRED_COMPARED_MAX; i++, earlier = earlier->next)
        count += !earlier->is_doubted && may_get_same(earlier, receive);
    return count;
}

static void defer(struct rank_state *rank, struct part *part)
{
    part->is_deferred = true;
    part->next = NULL;
    part->previous_deferred = rank->last_deferred;
    *(rank->first_deferred ? &rank->last_deferred->next : &rank->first_deferred) = part;
    rank->last_deferred = part;
}

static void take_deferred(struct rank_state *rank, struct part *part)
{
    struct part *previous = part->previous_deferred;

    *(previous ? &previous->next : &rank->first_deferred) = part->next;
    *(part->next ? &part->next->previous_deferred : &rank->last_deferred) = previous;
    part->is_deferred = false;
}

/* The earlier receives get the first messages, if there are enough for all. */
static void match_deferred(struct network *network, const struct open_call *open,
                           const struct operation *receive, struct part *part)
{
    struct rank_state *rank = &network->ranks[open->rank->index];
    struct part *send = find_send(network, open, receive);
    size_t rivals = count_rivals(rank, receive, part);

    take_deferred(rank, part);
    if (!send) {
        if (is_recorded(network, receive->peer))
            match(network, part, channel_key(receive, receive->peer), true);
        return;
    }
    for (; rivals > 0 && send->next && send->next->own.time_ns <= open->call->end_ns; rivals--)
        send = send->next;
    pair(network, send, part);
}

/* ---- Beginnings ---- */

struct part *message_begin_send(struct network *network, const struct open_call *open,
                                const struct operation *send)
{
    if (!is_recorded(network, send->peer)) {
        network->unseen_count += operation_is_message(send);
        return NULL;
    }

    struct part *part = new_part(network, open, send, OPERATION_SEND);
    struct rank_state *sender = &network->ranks[open->rank->index];
    uint64_t key = channel_key(send, open->rank->number);

    part->receiver = state_of_rank(network, send->peer);
    sender->recent_sends[sender->send_count++ % RECENT_SENDS] =
        (struct recent_send){ part->receiver, key };
    match(network, part, key, false);
    return part;
}

struct part *message_begin_receive(struct network *network, const struct open_call *open,
                                   const struct operation *receive)
{
    struct rank_state *rank = &network->ranks[open->rank->index];
    struct part *part = new_part(network, open, receive, OPERATION_POST);

    part->receiver = rank;
    if (is_wildcard(receive) || count_rivals(rank, receive, NULL) > 0) {
        rank->last_deferred_post = open->begin;
        defer(rank, part);
    } else if (is_recorded(network, receive->peer)) {
        match(network, part, channel_key(receive, receive->peer), false);
    }
    return part;
}

/* ---- Ends ---- */

void message_end_receive(struct network *network, const struct open_call *open,
                         const struct operation *receive, struct part *part,
                         struct dependencies *found)
{
    if (part->is_deferred)
        match_deferred(network, open, receive, part);
    part->type = OPERATION_RECEIVE;
    part->own.track = open->begin.track;
    part->end_ns = open->call->end_ns;
    part->bytes = receive->bytes;
    network->unsent_count += part->is_queued;
    if (part->is_paired) {
        depend_on(found, WAIT_FOR_SENDER, part->other);
        progress_await(network, open, receive->peer, part->other.time_ns, WAIT_FOR_SENDER, found);
        add_flow(network, part);
    } else if (!part->is_queued) {
        network->unseen_count += operation_is_message(receive);
    }
    end_part(network, part);
}

/* A send that was still under way when its receive was posted has waited for that. */
void message_end_send(struct network *network, const struct open_call *open, struct part *part,
                      struct dependencies *found)
{
    struct point posted = part->is_paired ? part->other : part->receiver->last_deferred_post;

    if (part->is_message && posted.time_ns > open->call->begin_ns)
        depend_on(found, WAIT_FOR_RECEIVER, posted);
    if (part->is_message && posted.time_ns > 0)
        progress_await(network, open, part->peer, posted.time_ns, WAIT_FOR_RECEIVER, found);
    end_part(network, part);
}

void message_probe(struct network *network, const struct open_call *open,
                   const struct operation *probe, struct dependencies *found)
{
    const struct part *send = find_send(network, open, probe);

    if (send)
        depend_on(found, WAIT_FOR_SENDER, send->own);
}

bool message_lacks_send(const struct network *network, const struct open_call *open,
                        const struct operation *receive, const struct part *part)
{
    if (part && (part->is_paired || part->is_queued))
        return part->is_queued;
    return is_recorded(network, receive->peer) && !find_send(network, open, receive);
}

/* ---- Cancelling ---- */

/* A send that a receive was paired with is then for the next. */
static void unmatch(struct network *network, const struct rank *rank, struct part *part)
{
    if (part->is_deferred)
        take_deferred(&network->ranks[rank->index], part);
    if (part->is_queued)
        unlink_part(part);
    if (!part->is_paired || part->type != OPERATION_POST)
        return;

    struct part *send = new_item(network);
    *send = (struct part){ .type = OPERATION_SEND, .receiver = part->receiver, .own = part->other };
    part->is_paired = false;
    match(network, send, part->key, true);
    end_part(network, send);
}

void message_doubt_receive(struct network *network, const struct rank *rank, struct part *part)
{
    unmatch(network, rank, part);
    defer(&network->ranks[rank->index], part);
    part->is_doubted = true;
}

void message_drop(struct network *network, const struct rank *rank, struct part *part,
                  bool is_cancelled)
{
    if (is_cancelled || part->is_deferred)
        unmatch(network, rank, part);
    end_part(network, part);
}
