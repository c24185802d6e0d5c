/* Bellman and Ford's method with a queue. Each rank remembers the route that last raised it, and a
 * cycle among those routes proves that there is no solution. */
#include "trace/transform/clocks/offsets.h"

#include <stdlib.h>

#include "base/command/log.h"
#include "base/containers/queue.h"

/* Only nonsense gets this far, and sums must not overflow. */
static const int64_t OFFSET_MAX_NS = (int64_t)1 << 61;

struct node {
    const struct route *cause;
    size_t walk; /* the last that passed here in the search for cycles */
    bool is_queued;
};

static void list_cycle(const struct node *nodes, uint32_t start, struct buffer *cycles)
{
    uint32_t at = start;

    do {
        BUFFER_ADD(cycles, const struct route *, nodes[at].cause);
        at = nodes[at].cause->from;
    } while (at != start);
    BUFFER_ADD(cycles, const struct route *, NULL);
}

static bool find_cycles(struct node *nodes, size_t count, struct buffer *cycles)
{
    bool is_found = false;

    for (size_t i = 0; i < count; i++)
        nodes[i].walk = 0;
    for (uint32_t start = 0; start < count; start++) {
        uint32_t at = start;

        for (; !nodes[at].walk && nodes[at].cause; at = nodes[at].cause->from)
            nodes[at].walk = start + 1;
        if (nodes[at].walk != start + 1)
            continue;
        is_found = true;
        if (cycles)
            list_cycle(nodes, at, cycles);
    }
    return is_found;
}

static void enqueue(struct queue *queue, struct node *nodes, uint32_t rank)
{
    if (!nodes[rank].is_queued)
        queue_push(queue, &rank);
    nodes[rank].is_queued = true;
}

bool raise_offsets(const struct network *network, int64_t goal_ns, int64_t *offsets,
                   struct buffer *cycles)
{
    size_t count = network->rank_count;
    struct node *nodes = must_have(calloc(count, sizeof *nodes));
    struct queue queue = { .item_size = sizeof(uint32_t) };
    bool is_possible = true;

    for (uint32_t rank = 0; rank < count; rank++)
        if (offsets[rank] != INT64_MIN)
            enqueue(&queue, nodes, rank);
    while (is_possible && queue.head < queue.tail) {
        uint32_t rank = *(uint32_t *)queue_at(&queue, queue.head);

        nodes[rank].is_queued = false;
        for (size_t i = network->first_route[rank]; i < network->first_route[rank + 1]; i++) {
            const struct route *route = &network->routes[i];
            int64_t needed_ns = offsets[rank] + goal_ns - route->latency_ns;

            if (needed_ns <= offsets[route->to] || needed_ns < -OFFSET_MAX_NS)
                continue;
            offsets[route->to] = needed_ns;
            nodes[route->to].cause = route;
            is_possible &= needed_ns < OFFSET_MAX_NS;
            enqueue(&queue, nodes, route->to);
        }
        /* A search takes as long as this many steps. */
        if (++queue.head % count == 0 && find_cycles(nodes, count, cycles))
            is_possible = false;
    }
    buffer_free(&queue.items);
    free(nodes);
    return is_possible;
}
