/* Asks for memory that will be needed soon. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

enum {
    CACHE_LINE_SIZE = 64
};

/* `bytes` may be NULL. */
static ALWAYS_INLINE void prefetch_bytes(const void *bytes, size_t size)
{
    uintptr_t first = (uintptr_t)bytes - (uintptr_t)bytes % CACHE_LINE_SIZE;

    for (uintptr_t line = first; line < (uintptr_t)bytes + size; line += CACHE_LINE_SIZE)
        __builtin_prefetch((const void *)line); /* NOLINT(*-int-to-ptr) */
}

/* For items that are visited in roughly the order of their addresses. `item` may be NULL. */
static ALWAYS_INLINE void prefetch_after(const void *item)
{
    __builtin_prefetch((const void *)((uintptr_t)item + 512)); /* NOLINT(*-int-to-ptr) */
}
