/* A first-in, first-out queue whose items can be found again by the ticket that they were given. */
#pragma once

#include <stdint.h>

#include "base/containers/buffer.h"

struct queue {
    size_t item_size;
    struct buffer items;
    uint64_t first_stored; /* the ticket of the first item in the buffer */
    uint64_t head;
    uint64_t tail;
};

/* NULL for a ticket that has left the queue, or has not been given. */
static inline void *queue_at(const struct queue *queue, uint64_t ticket)
{
    if (ticket < queue->head || ticket >= queue->tail)
        return NULL;
    return queue->items.bytes + (ticket - queue->first_stored) * queue->item_size;
}

static inline uint64_t queue_push(struct queue *queue, const void *item)
{
    size_t spent = (queue->head - queue->first_stored) * queue->item_size;

    if (spent > queue->items.length / 2) {
        queue->items.length -= spent;
        memmove(queue->items.bytes, queue->items.bytes + spent, queue->items.length);
        queue->first_stored = queue->head;
    }
    buffer_append(&queue->items, item, queue->item_size);
    return queue->tail++;
}
