/* Bytes that grow at the end: text for a file, or an array of any one type. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "base/util.h"

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t room);

/* Makes room for so many more bytes, and no more than that. */
void buffer_reserve_exactly(struct buffer *buffer, size_t room);

void buffer_free(struct buffer *buffer);

/* The end of the buffer, with `room` bytes after it. The caller adds what it used to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
    if (unlikely(buffer->length + room >= buffer->capacity))
        buffer_grow(buffer, room);
    return buffer->bytes + buffer->length;
}

static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    char *end = buffer_reserve(buffer, size);

    buffer->length += size;
    return end;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    memcpy(buffer_extend(buffer, size), bytes, size);
}

/* Returns an item of an array, which grows to hold it. New items are zeros. */
static inline void *buffer_item_at(struct buffer *items, size_t index, size_t size)
{
    if (unlikely(items->length <= index * size)) {
        size_t more = (index + 1) * size - items->length;

        memset(buffer_extend(items, more), 0, more);
    }
    return items->bytes + index * size;
}

/* These treat the buffer as an array. Adding an item may move the others. */
#define BUFFER_ITEMS(buffer, type) ((__typeof__(type) *)(void *)(buffer)->bytes)
#define BUFFER_AT(buffer, type, index)                                                             \
    ((__typeof__(type) *)buffer_item_at(buffer, index, sizeof(type)))
#define BUFFER_COUNT(buffer, type) ((buffer)->length / sizeof(type))

/* BUFFER_ADD(buffer, struct tag, .field = 1) gives the new item's address. */
#define BUFFER_ADD(buffer, type, ...)                                                              \
    __extension__({                                                                                \
        __typeof__(type) *added_ = buffer_extend(buffer, sizeof(type));                            \
        *added_ = (type){ __VA_ARGS__ };                                                           \
        added_;                                                                                    \
    })

/* Removes the last item, and gives its address, which is valid until another is added. */
#define BUFFER_POP(buffer, type)                                                                   \
    ((__typeof__(type) *)(void *)((buffer)->bytes + ((buffer)->length -= sizeof(type))))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define BUFFER_FOR_EACH(type, item, buffer)                                                        \
    for (__typeof__(type) *item = BUFFER_ITEMS(buffer, type);                                      \
         (size_t)((const char *)item - (buffer)->bytes) < (buffer)->length; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *));

/* For such comparisons. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
