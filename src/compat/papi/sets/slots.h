/* For each handle, the little that the hot calls need of its set. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include <tally/tally.h>

#include "base/guest/call_mark.h"
#include "base/util.h"

enum {
    HANDLE_COUNT = 1 << 16
};

/* Any other state is the CALL_MARK of the call that has claimed the slot. */
enum slot_state {
    SLOT_FREE,
    SLOT_DIRECT, /* counting calls need nothing but `counters` */
    SLOT_INDIRECT,
};

struct slot {
    _Atomic uint64_t state;
    struct tally_set *counters; /* NULL while the set is empty */
};

extern __attribute__((visibility("hidden"))) struct slot slots[HANDLE_COUNT];

static ALWAYS_INLINE bool slot_try_claim_direct(struct slot *slot)
{
    uint64_t expected = SLOT_DIRECT;

    return likely(atomic_compare_exchange_weak_explicit(
        &slot->state, &expected, CALL_MARK, memory_order_acquire, memory_order_relaxed));
}

static ALWAYS_INLINE void slot_release_direct(struct slot *slot)
{
    atomic_store_explicit(&slot->state, SLOT_DIRECT, memory_order_release);
}
