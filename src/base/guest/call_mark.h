/* A hot call cannot afford to defer signals, so a handler may interrupt it, or leave it for good by
 * siglongjmp(). It claims what it works on with a mark, which has its thread and its depth on the
 * stack. A later call that finds the mark can then tell which has happened. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/guest/guest.h"

/* Addresses have 48 bits, and frames are aligned to 16 bytes. That leaves room for a frame's place
 * within a megabyte. */
enum {
    CALL_MARK_THREAD_BITS = 48,
    CALL_MARK_FRAME_SHIFT = CALL_MARK_THREAD_BITS - 4
};

/* For the function that this is written in. */
#define CALL_MARK                                                                                  \
    (thread_token() + ((uint64_t)(uintptr_t)__builtin_dwarf_cfa() << CALL_MARK_FRAME_SHIFT))

static inline bool call_mark_is_of_this_thread(uint64_t mark)
{
    return (mark ^ thread_token()) << (64 - CALL_MARK_THREAD_BITS) == 0;
}

/* For the mark of a call of this thread that has not returned. True if the caller is in a handler
 * that has interrupted it, and false if a jump has left it. */
bool call_mark_is_interrupted(uint64_t earlier_mark, uint64_t own_mark);
