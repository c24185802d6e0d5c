#include "trace/transform/replay/network.h"

#include <stdlib.h>

#include "base/prefetch.h"
#include "trace/transform/replay/collectives.h"
#include "trace/transform/replay/locks.h"
#include "trace/transform/replay/messages.h"
#include "trace/transform/replay/progress.h"

enum {
    PREFETCHED_OPERATIONS_MAX = 32,
    PREFETCHED_TABLE_SIZE = 256
};

static struct id_map *requests_of(const struct network *network, const struct open_call *open)
{
    return &network->ranks[open->rank->index].requests;
}

/* For one that the program has freed, and so never found complete. */
static void abandon(struct network *network, const struct open_call *open, struct part *part)
{
    struct dependencies unused = { 0 };

    if (part->type == OPERATION_COLLECTIVE)
        collective_end(network, part, &unused);
    else
        message_drop(network, open->rank, part, false);
}

static void keep_request(struct network *network, const struct open_call *open, uint32_t request,
                         struct part *part)
{
    struct part *earlier = id_map_get(requests_of(network, open), request);

    if (earlier)
        abandon(network, open, earlier);
    id_map_put(requests_of(network, open), request, part);
}

static struct part *take_request(struct network *network, const struct open_call *open,
                                 uint32_t request)
{
    struct part *part = id_map_get(requests_of(network, open), request);

    if (part)
        id_map_remove(requests_of(network, open), request);
    return part;
}

static void doubt(struct network *network, const struct open_call *open, struct part *part)
{
    if (part && part->type == OPERATION_POST)
        message_doubt_receive(network, open->rank, part);
}

/* Returns what it has under way, or NULL. */
static struct part *begin_operation(struct network *network, const struct open_call *open,
                                    const struct operation *operation)
{
    switch (operation->type) {
    case OPERATION_SEND:
        return message_begin_send(network, open, operation);
    case OPERATION_POST:
        return message_begin_receive(network, open, operation);
    case OPERATION_RECEIVE:
        return operation->request ? NULL : message_begin_receive(network, open, operation);
    case OPERATION_COLLECTIVE:
        return collective_begin(network, open, operation);
    case OPERATION_JOIN:
        collective_join(network, operation->communicator);
        return NULL;
    case OPERATION_CANCELLING:
        doubt(network, open, id_map_get(requests_of(network, open), operation->request));
        return NULL;
    case OPERATION_UNLOCK:
        lock_release(network, open, operation);
        return NULL;
    default:
        return NULL;
    }
}

void network_begin_call(struct network *network, struct open_call *open)
{
    const struct call *call = open->call;
    struct part **blocking =
        (void *)buffer_reserve(&open->blocking, call->operation_count * sizeof(void *));

    progress_begin_call(network, open);
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct operation *operation = &call->operations[i].what;
        struct part *part = begin_operation(network, open, operation);

        if (part && operation->request)
            keep_request(network, open, operation->request, part);
        blocking[i] = operation->request ? NULL : part;
    }
}

static void end_operation(struct network *network, const struct open_call *open,
                          const struct operation *operation, struct part *part,
                          struct dependencies *found)
{
    if (part->type == OPERATION_COLLECTIVE)
        collective_end(network, part, found);
    else if (operation->type == OPERATION_CANCEL)
        message_drop(network, open->rank, part, true);
    else if (part->type == OPERATION_SEND)
        message_end_send(network, open, part, found);
    else if (operation->type == OPERATION_RECEIVE)
        message_end_receive(network, open, operation, part, found);
    else
        abandon(network, open, part);
}

void network_end_call(struct network *network, struct open_call *open, struct dependencies *found)
{
    const struct call *call = open->call;

    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct operation *operation = &call->operations[i].what;
        struct part *part = BUFFER_ITEMS(&open->blocking, struct part *)[i];
        enum operation_type type = operation->type;

        if (operation->request &&
            (type == OPERATION_RECEIVE || type == OPERATION_DONE || type == OPERATION_CANCEL))
            part = take_request(network, open, operation->request);
        if (part)
            end_operation(network, open, operation, part, found);
        else if (type == OPERATION_PROBE)
            message_probe(network, open, operation, found);
        else if (type == OPERATION_LOCK || type == OPERATION_UNLOCK)
            lock_await(network, open, operation, found);
    }
}

bool network_end_is_early(const struct network *network, const struct open_call *open)
{
    const struct call *call = open->call;

    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct operation *operation = &call->operations[i].what;
        const struct part *part = operation->request
                                      ? id_map_get(requests_of(network, open), operation->request)
                                      : BUFFER_ITEMS(&open->blocking, struct part *)[i];

        if (operation->type == OPERATION_RECEIVE || operation->type == OPERATION_PROBE) {
            if (message_lacks_send(network, open, operation, part))
                return true;
        } else if (call_synchronises(call, operation) && part->collective->missing_count > 0) {
            return true;
        }
    }
    return false;
}

/* First the part, and a step later the state of its receiver, which the part points to. */
static void prefetch_part(const struct part *part, int step)
{
    if (step == 3)
        prefetch_bytes(part, sizeof *part);
    else if (part->type == OPERATION_SEND || part->type == OPERATION_POST)
        prefetch_bytes(part->receiver, sizeof *part->receiver);
}

/* For the calls that follow: the receivers' states, then their tables, and then what waits there.
 */
static void prefetch_receivers(const struct rank_state *rank, int step)
{
    for (size_t i = 0; i < RECENT_SENDS && rank->recent_sends[i].receiver; i++) {
        const struct id_map *channels = &rank->recent_sends[i].receiver->channels;
        uint64_t key = rank->recent_sends[i].key;

        if (step == 2)
            prefetch_bytes(channels, sizeof *channels);
        else if (step == 3 && channels->slots)
            id_map_prefetch(channels, key);
        else if (step == 4 && id_map_get(channels, key))
            prefetch_bytes(id_map_get(channels, key), sizeof(struct part));
    }
}

/* The messages that wait for this rank's receives, as far as its table has been prefetched. */
static void prefetch_arrivals(const struct rank_state *rank)
{
    size_t count = MIN(rank->channels.capacity, PREFETCHED_TABLE_SIZE / sizeof(struct id_map_slot));

    for (size_t i = 0; i < count; i++)
        if (rank->channels.slots[i].value)
            prefetch_bytes(rank->channels.slots[i].value, sizeof(struct part));
}

void network_prefetch(const struct network *network, const struct open_call *open, int step)
{
    const struct call *call = open->call;

    if (step == 0) {
        __builtin_prefetch(&open->rank->number);
        __builtin_prefetch(&open->rank->index);
        __builtin_prefetch(open->blocking.bytes);
        return;
    }

    const struct rank_state *rank = &network->ranks[open->rank->index];
    if (step == 1) {
        prefetch_bytes(rank, sizeof *rank);
        return;
    }
    prefetch_receivers(rank, step);
    if (step == 2) {
        prefetch_bytes(rank->requests.slots, PREFETCHED_TABLE_SIZE);
        prefetch_bytes(rank->channels.slots, PREFETCHED_TABLE_SIZE);
        return;
    }
    if (step == 3)
        prefetch_arrivals(rank);
    for (uint32_t i = 0; i < MIN(call->operation_count, PREFETCHED_OPERATIONS_MAX); i++) {
        uint32_t request = call->operations[i].what.request;
        const struct part *part = request ? id_map_get(&rank->requests, request) : NULL;

        if (part)
            prefetch_part(part, step);
    }
}

bool network_orders_begin(const struct call *call)
{
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct operation *operation = &call->operations[i].what;

        if (operation->type == OPERATION_POST ? is_wildcard(operation)
                                              : operation->type >= OPERATION_COLLECTIVE)
            return true;
    }
    return false;
}

bool network_orders_end(const struct call *call)
{
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct operation *operation = &call->operations[i].what;

        if (!operation->request || operation->type > OPERATION_POST)
            return true;
    }
    return false;
}

void network_open(struct network *network, const struct trace *trace)
{
    *network = (struct network){ trace, .ranks = must_have(calloc(trace->rank_count + 1,
                                                                  sizeof *network->ranks)) };
    for (size_t i = 0; i < trace->rank_count && (size_t)trace->ranks[i]->number == i; i++)
        BUFFER_ADD(&network->has_mpi, bool, trace->ranks[i]->has_mpi);
}

void network_free(struct network *network)
{
    buffer_free(&network->has_mpi);
    buffer_free(&network->free_items);
    for (size_t i = 0; network->ranks && i < network->trace->rank_count; i++) {
        id_map_free(&network->ranks[i].channels);
        id_map_free(&network->ranks[i].requests);
    }
    id_map_free(&network->collectives);
    id_map_free(&network->member_counts);
    id_map_free(&network->windows);
    free(network->ranks);
    arena_free(&network->arena);
}
