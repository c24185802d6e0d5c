/* What is under way between ranks during a replay. Its memory follows what is in flight. */
#pragma once

#include <sys/param.h>

#include "base/prefetch.h"
#include "trace/model/trace.h"

enum {
    PREFETCHED_FREE_ITEMS = 8,
    RECENT_SENDS = 4
};

/* When a thread came to something. */
struct point {
    int64_t time_ns;
    int64_t ideal_ns; /* when it would have, if messages took no time */
    uint32_t track;   /* its number */
};

/* What one call has depended on. Set the first two, and leave the rest zero. */
struct dependencies {
    int64_t end_ns;
    int64_t tolerance_ns; /* by how much the clocks may put a sender or an arrival after that */
    int64_t latest_ns, latest_send_ns;
    uint32_t track, sender; /* that came then */
    enum wait_kind kind;    /* of the latest */
    int64_t ideal_ns;       /* before which it could not have ended */
};

/* A thread's call, from its beginning to its end. */
struct open_call {
    const struct call *call;
    const struct rank *rank;
    struct point begin;
    int64_t tolerance_ns;   /* as in its dependencies */
    struct buffer blocking; /* for each operation, what it has under way */
};

/* A rank has entered MPI after a time outside it. */
struct entry_to_mpi {
    struct point point;
    int64_t left_ns;
};

/* With tables of its own, what a rank's calls look up lies together in memory. */
struct rank_state {
    struct id_map channels; /* the first part of each that leads to it */
    struct id_map requests;
    struct part *first_deferred, *last_deferred; /* its receives that are matched when they end */
    struct point last_deferred_post;
    int64_t last_end_ns;            /* of any call */
    struct entry_to_mpi entries[2]; /* the last, and the one before */

    /* Programs repeat themselves, so these tell what to prefetch for its next sends. */
    struct recent_send {
        const struct rank_state *receiver;
        uint64_t key;
    } recent_sends[RECENT_SENDS];
    size_t send_count;
};

struct network {
    const struct trace *trace;
    struct buffer *flows; /* gets each message as a struct flow; may be NULL */

    struct id_map collectives, member_counts, windows;
    struct rank_state *ranks; /* by index */
    struct buffer has_mpi;    /* bool, by rank, up to the first that is missing */
    struct buffer free_items; /* void * */
    struct arena arena;

    uint64_t unsent_count; /* of the receives that have ended, and that no send matches so far */
    uint64_t unseen_count; /* of the messages to or from ranks whose calls are not there */
};

/* One rank's part in a message or a collective.
 *
 * MPI keeps the messages of one source, destination, communicator and tag in order. Their channel
 * lists either the sends that no receive has been posted for, or the receives that lack a send. */
struct part {
    struct part *next; /* in its channel, or among its rank's deferred receives */
    union {
        struct part *last; /* of the channel that it is the first of */
        struct part *previous_deferred;
    };
    enum operation_type type;
    bool is_paired, has_ended;
    bool is_queued, is_deferred;
    bool is_doubted; /* a receive that may be cancelled */
    bool is_barrier;
    bool is_message;
    int32_t peer, tag;
    uint64_t communicator;
    struct rank_state *receiver; /* of a message */
    uint64_t key;                /* of its channel or collective */
    struct point own, other;
    uint64_t bytes;
    int64_t end_ns; /* of a receive */
    struct collective *collective;
};

struct collective {
    struct point last_arrival;
    int64_t ideal_ns;
    uint64_t open_count, missing_count; /* of the ranks that are in it, and that are yet to come */
};

/* All are of one size, so that one list has the free ones. */
union item {
    struct part part;
    struct collective collective;
};

static inline void *new_item(struct network *network)
{
    void **items = BUFFER_ITEMS(&network->free_items, void *);
    size_t count = BUFFER_COUNT(&network->free_items, void *);

    if (unlikely(count == 0))
        return arena_take(&network->arena, sizeof(union item));
    if (count > PREFETCHED_FREE_ITEMS)
        prefetch_bytes(items[count - 1 - PREFETCHED_FREE_ITEMS], sizeof(union item));
    network->free_items.length -= sizeof(void *);
    return items[count - 1];
}

static inline void free_item(struct network *network, void *item)
{
    BUFFER_ADD(&network->free_items, void *, item);
}

static inline struct part *new_part(struct network *network, const struct open_call *open,
                                    const struct operation *operation, enum operation_type type)
{
    struct part *part = new_item(network);

    part->type = type;
    part->is_paired = part->has_ended = part->is_queued = part->is_deferred = part->is_doubted =
        false;
    part->is_message = communicator_kind(operation->communicator) != COMMUNICATOR_OF_WINDOW;
    part->peer = operation->peer;
    part->tag = operation->tag;
    part->communicator = operation->communicator;
    part->own = open->begin;
    part->bytes = operation->bytes;
    return part;
}

static inline void depend_on(struct dependencies *found, enum wait_kind kind, struct point point)
{
    if (unlikely(point.time_ns > found->end_ns)) {
        if (kind == WAIT_FOR_RECEIVER || kind == WAIT_FOR_LOCK ||
            point.time_ns - found->end_ns > found->tolerance_ns)
            return;
        point.time_ns = found->end_ns;
    }
    if (point.time_ns > found->latest_ns ||
        (point.time_ns == found->latest_ns && kind == WAIT_FOR_SENDER)) {
        found->latest_ns = point.time_ns;
        found->track = point.track;
        found->kind = kind;
    }
    if (kind == WAIT_FOR_SENDER && point.time_ns > found->latest_send_ns) {
        found->latest_send_ns = point.time_ns;
        found->sender = point.track;
    }
    found->ideal_ns = MAX(found->ideal_ns, point.ideal_ns);
}

static inline bool is_recorded(const struct network *network, int32_t number)
{
    if (likely((size_t)number < network->has_mpi.length))
        return network->has_mpi.bytes[number];

    const struct rank *rank = number < 0 ? NULL : trace_find_rank(network->trace, number);
    return rank && rank->has_mpi;
}

/* For a rank that is recorded. */
static inline struct rank_state *state_of_rank(const struct network *network, int32_t number)
{
    if (likely((size_t)number < network->has_mpi.length))
        return &network->ranks[number];
    return &network->ranks[trace_find_rank(network->trace, number)->index];
}
