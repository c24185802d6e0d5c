#include "base/containers/buffer.h"

#include <stdlib.h>

#include "base/command/log.h"

void buffer_grow(struct buffer *buffer, size_t room)
{
    buffer_reserve_exactly(buffer, buffer->length + room);
}

void buffer_reserve_exactly(struct buffer *buffer, size_t room)
{
    buffer->capacity = buffer->length + room + 1;
    buffer->bytes = must_have(realloc(buffer->bytes, buffer->capacity));
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){ 0 };
}

void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *))
{
    if (buffer->length > item_size)
        qsort(buffer->bytes, buffer->length / item_size, item_size, compare);
}
