#include "papi/handles.h"

#include <sched.h>

#include "base/clock.h"
#include "papi/errors.h"
#include "papi/event_set.h"
#include "papi/library.h"

/* Programs use handles as indexes, so they stay small. But one is used again only after this many
 * more sets have been destroyed, so that a stale handle is an error and not another set. */
enum {
    QUARANTINE = 32
};

/* Long, since on a busy machine a thread that reads in a loop can keep others out for seconds. */
enum {
    PATIENCE_S = 60
};

struct slot slots[HANDLE_COUNT];
static struct event_set *sets[HANDLE_COUNT];

/* Guarded by PAPI_LOCK_HANDLES. The free handles are a queue, linked through `next_free`. */
static int handles_made;
static int free_count;
static int oldest_free;
static int newest_free;
static uint16_t next_free[HANDLE_COUNT];

struct event_set *handle_set(int handle)
{
    return sets[handle];
}

static int take_handle(void)
{
    if (free_count <= QUARANTINE && handles_made < HANDLE_COUNT)
        return handles_made++;
    if (free_count == 0)
        return PAPI_NULL;

    int handle = oldest_free;
    oldest_free = next_free[handle];
    free_count--;
    return handle;
}

static void give_handle_back(int handle)
{
    if (free_count++ == 0)
        oldest_free = handle;
    else
        next_free[newest_free] = (uint16_t)handle;
    newest_free = handle;
}

int handle_create(int *handle)
{
    struct event_set *set = event_set_new();

    if (!set)
        return papi_fail_no_memory();

    /* Checked under the lock, so that a shutdown cannot miss the new set. */
    papi_lock(PAPI_LOCK_HANDLES);

    int taken = papi_is_ready() ? take_handle() : PAPI_NULL;
    if (taken != PAPI_NULL) {
        set->handle = taken;
        sets[taken] = set;
        slots[taken].counters = NULL;
        slots[taken].state = SLOT_INDIRECT;
    }
    papi_unlock(PAPI_LOCK_HANDLES);

    if (taken == PAPI_NULL) {
        event_set_free(set);
        REQUIRE_INIT();
        return papi_fail(PAPI_ECOUNT, "there are %d event sets already; destroy some",
                         HANDLE_COUNT);
    }
    *handle = taken;
    return PAPI_OK;
}

static enum claim_result try_claim(struct claimed *claimed, int handle)
{
    struct slot *slot = &slots[handle];
    uintptr_t state = slot->state;

    if (state == SLOT_FREE)
        return CLAIM_REFUSED;
    claimed->is_nested = state == thread_token();
    if (!claimed->is_nested && (state > SLOT_INDIRECT || !atomic_compare_exchange_strong(
                                                             &slot->state, &state, thread_token())))
        return CLAIM_BUSY;
    claimed->set = sets[handle];
    return claimed->set ? CLAIM_HELD : CLAIM_REFUSED;
}

/* The holder may never let go: it may have left by siglongjmp(), or be waiting for a lock of the
 * very code that this call, in a signal handler, has interrupted. */
static NOINLINE enum claim_result wait_to_claim(struct claimed *claimed, int handle)
{
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_S * NS_PER_S;
    enum claim_result result = CLAIM_BUSY;

    while (result == CLAIM_BUSY && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
        sched_yield();
        result = try_claim(claimed, handle);
    }
    return result;
}

static enum claim_result claim(struct claimed *claimed, int handle)
{
    enum claim_result result = try_claim(claimed, handle);

    return unlikely(result == CLAIM_BUSY) ? wait_to_claim(claimed, handle) : result;
}

int handle_claim(struct claimed *claimed, int handle, enum claim_purpose purpose)
{
    *claimed = (struct claimed){ 0 };

    enum claim_result result =
        (unsigned)handle < HANDLE_COUNT ? claim(claimed, handle) : CLAIM_REFUSED;
    if (result == CLAIM_BUSY)
        return papi_fail(PAPI_ECNFLCT, "another thread has been in a call on set %d for %d seconds",
                         handle, PATIENCE_S);
    if (result == CLAIM_REFUSED) {
        REQUIRE_INIT();
        return papi_fail(PAPI_ENOEVST, "%d was never created, or has been destroyed", handle);
    }
    if (claimed->is_nested && (purpose == CLAIM_TO_CHANGE || claimed->set->is_changing)) {
        claimed->set = NULL;
        return papi_fail(PAPI_ECNFLCT, "a signal handler has interrupted a call on set %d", handle);
    }
    if (purpose == CLAIM_TO_CHANGE)
        claimed->set->is_changing = true;
    atomic_signal_fence(memory_order_seq_cst);
    return PAPI_OK;
}

enum claim_result handle_try_claim(struct claimed *claimed, int handle)
{
    *claimed = (struct claimed){ 0 };

    enum claim_result result =
        (unsigned)handle < HANDLE_COUNT ? try_claim(claimed, handle) : CLAIM_REFUSED;
    if (result == CLAIM_HELD && claimed->is_nested && claimed->set->is_changing) {
        claimed->set = NULL;
        return CLAIM_REFUSED;
    }
    return result;
}

void handle_release(struct claimed *claimed)
{
    struct event_set *set = claimed->set;

    if (!set || claimed->is_nested)
        return;
    atomic_signal_fence(memory_order_seq_cst);
    set->is_changing = false;
    atomic_store_explicit(&slots[set->handle].state,
                          event_set_is_direct(set) ? SLOT_DIRECT : SLOT_INDIRECT,
                          memory_order_release);
}

void handle_destroy(struct claimed *claimed)
{
    struct event_set *set = claimed->set;
    int handle = set->handle;

    claimed->set = NULL;
    set->is_changing = true;
    event_set_clear(set);

    papi_lock(PAPI_LOCK_HANDLES);
    sets[handle] = NULL;
    slots[handle].state = SLOT_FREE;
    give_handle_back(handle);
    papi_unlock(PAPI_LOCK_HANDLES);
    event_set_free(set);
}

void handles_destroy_all(void)
{
    papi_lock(PAPI_LOCK_HANDLES);

    int count = handles_made;
    papi_unlock(PAPI_LOCK_HANDLES);

    for (int handle = 0; handle < count; handle++) {
        struct claimed claimed;

        if (claim(&claimed, handle) == CLAIM_HELD && !claimed.is_nested)
            handle_destroy(&claimed);
    }
}

/* The child's sets have counted nothing yet. A claim by another thread would never end, and if that
 * thread was changing the set, the set is in no state to be used or freed. */
void handles_after_fork(void)
{
    for (int handle = 0; handle < handles_made; handle++) {
        uintptr_t state = slots[handle].state;

        if (state == SLOT_FREE || state == thread_token())
            continue;
        if (sets[handle]->was_started)
            sets[handle]->kept_error = PAPI_ENOTRUN;
        sets[handle]->was_started = false;
        sets[handle]->thread = 0;
        slots[handle].state = sets[handle]->is_changing ? SLOT_FREE : SLOT_INDIRECT;
    }
}
