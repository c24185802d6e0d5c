/* Sorting for items that begin with an int64_t time, and are mostly in order already. */
#pragma once

#include "base/containers/buffer.h"

/* Items of equal time keep their order. `item_size` is a multiple of 8. */
void sort_by_time(struct buffer *items, size_t item_size);
