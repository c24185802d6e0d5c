/* A merge sort that skips the ranges that are in order already. */
#include "base/containers/time_sort.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/command/log.h"

/* An item is `width` words, of which the first is its time. */
static void merge(int64_t *left, int64_t *right, const int64_t *end, size_t width, int64_t *spare)
{
    while (*left <= *right)
        left += width;

    const int64_t *spare_end = mempcpy(spare, left, (size_t)(right - left) * sizeof *left);
    for (int64_t *out = left; spare < spare_end; out += width) {
        int64_t **from = right < end && *right < *spare ? &right : &spare;

        for (size_t i = 0; i < width; i++)
            out[i] = (*from)[i];
        *from += width;
    }
}

static void sort(int64_t *items, size_t count, size_t width, int64_t *spare)
{
    size_t half = count / 2;
    int64_t *right = items + half * width;

    if (half > 1)
        sort(items, half, width, spare);
    if (count - half > 1)
        sort(right, count - half, width, spare);
    if (*(right - width) > *right)
        merge(items, right, items + count * width, width, spare);
}

void sort_by_time(struct buffer *items, size_t item_size)
{
    size_t count = items->length / item_size;

    if (count < 2)
        return;

    int64_t *spare = must_have(malloc(count / 2 * item_size));
    sort(BUFFER_ITEMS(items, int64_t), count, item_size / sizeof(int64_t), spare);
    free(spare);
}
