#include "compat/papi/sets/handles.h"

#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/guest/guest.h"
#include "compat/papi/errors.h"
#include "compat/papi/state.h"

/* Programs use handles as indexes, so they stay small. But one is used again only after this many
 * more sets have been destroyed, so that a stale handle is an error and not another set. */
enum {
    QUARANTINE = 32
};

/* Long, since on a busy machine a thread that reads in a loop can keep others out for seconds. */
enum {
    WAIT_LIMIT_S = 60
};

static struct event_set *sets[HANDLE_COUNT];

/* A handle is taken by its slot's state, with no lock. A jump may leave these counts a little off,
 * which only makes a search longer. */
static atomic_int handles_made;
static atomic_int free_count;
static atomic_int search_start;
static _Atomic uint64_t destroyed_count;

struct event_set *handle_set(int handle)
{
    return sets[handle];
}

static int take_free_handle(uint64_t quarantine)
{
    int count = handles_made;

    for (int tried = 0, handle = search_start; tried < count; tried++, handle++) {
        uint64_t state = SLOT_FREE;

        handle = handle < count ? handle : 0;
        if (slots[handle].state != SLOT_FREE ||
            destroyed_count - sets[handle]->destroyed_at < quarantine ||
            !atomic_compare_exchange_strong(&slots[handle].state, &state, CALL_MARK))
            continue;
        free_count--;
        search_start = handle + 1;
        return handle;
    }
    return PAPI_NULL;
}

static NOINLINE int make_handle(int *handle)
{
    GUEST_CALL;

    papi_lock(PAPI_LOCK_HANDLES);

    int made = handles_made;
    if (made < HANDLE_COUNT && (sets[made] = calloc(1, sizeof **sets))) {
        sets[made]->handle = *handle = made;
        slots[made].state = CALL_MARK;
        handles_made++;
    }
    papi_unlock(PAPI_LOCK_HANDLES);

    if (made < HANDLE_COUNT)
        return *handle == made ? PAPI_OK : papi_fail_no_memory();
    if ((*handle = take_free_handle(0)) == PAPI_NULL)
        return papi_fail(PAPI_ECOUNT, "there are %d event sets already; destroy some",
                         HANDLE_COUNT);
    return PAPI_OK;
}

static void give_handle_back(int handle)
{
    sets[handle]->destroyed_at = ++destroyed_count;
    slots[handle].state = SLOT_FREE;
    free_count++;
}

int handle_create(int *handle)
{
    int taken = free_count > QUARANTINE ? take_free_handle(QUARANTINE) : PAPI_NULL;
    int result = taken == PAPI_NULL ? make_handle(&taken) : PAPI_OK;

    if (result < 0)
        return result;

    /* After the slot is taken, so that a shutdown either is seen here or sees the set. */
    if (!papi_is_ready()) {
        give_handle_back(taken);
        return papi_fail(PAPI_ENOINIT, "call PAPI_library_init first");
    }
    event_set_begin(sets[taken]);
    atomic_store_explicit(&slots[taken].state, SLOT_INDIRECT, memory_order_release);
    *handle = taken;
    return PAPI_OK;
}

static bool is_own_claim(uint64_t state)
{
    return state > SLOT_INDIRECT && call_mark_is_of_this_thread(state);
}

/* An earlier call of this thread has claimed the set. If a signal handler has jumped out of that
 * call, this one takes the claim over. */
static NOINLINE void claim_again(struct claimed *claimed, int handle, uint64_t mark)
{
    claimed->is_nested =
        papi_is_reporting_failure() || call_mark_is_interrupted(slots[handle].state, mark);
    if (claimed->is_nested)
        return;
    slots[handle].state = mark;
    event_set_recover(sets[handle]);
}

static enum claim_result try_claim(struct claimed *claimed, int handle)
{
    struct slot *slot = &slots[handle];
    uint64_t state = slot->state;

    if (state == SLOT_FREE)
        return CLAIM_REFUSED;
    if (is_own_claim(state))
        claim_again(claimed, handle, CALL_MARK);
    else if (state > SLOT_INDIRECT ||
             !atomic_compare_exchange_strong(&slot->state, &state, CALL_MARK))
        return CLAIM_BUSY;
    claimed->set = sets[handle];
    return CLAIM_HELD;
}

/* The holder may never let go: it may be waiting for a lock of the very code that this call, in a
 * signal handler, has interrupted. */
static NOINLINE enum claim_result wait_to_claim(struct claimed *claimed, int handle)
{
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + WAIT_LIMIT_S * NS_PER_S;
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
                         handle, WAIT_LIMIT_S);
    if (result == CLAIM_REFUSED) {
        REQUIRE_INIT();
        return papi_fail(PAPI_ENOEVST, "%d was never created, or has been destroyed", handle);
    }
    if (claimed->is_nested && (purpose != CLAIM_TO_READ || claimed->set->is_changing)) {
        claimed->set = NULL;
        return papi_fail(PAPI_ECNFLCT, "a signal handler has interrupted a call on set %d", handle);
    }
    if ((claimed->defers_signals = purpose == CLAIM_TO_CHANGE))
        tally_overhead_begin();
    if (purpose != CLAIM_TO_READ)
        claimed->set->is_changing = true;
    atomic_signal_fence(memory_order_seq_cst);
    return PAPI_OK;
}

int handle_claim_stopped(struct claimed *claimed, int handle, enum claim_purpose purpose)
{
    int result = handle_claim(claimed, handle, purpose);

    if (result == PAPI_OK && tally_set_is_running(event_set_counters(claimed->set)))
        return papi_fail(PAPI_EISRUN, "stop set %d before changing it", handle);
    return result;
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
    if (claimed->defers_signals)
        tally_overhead_end();
}

void handle_destroy(struct claimed *claimed)
{
    struct event_set *set = claimed->set;

    claimed->set = NULL;
    set->is_changing = true;
    event_set_clear(set);
    set->is_changing = false;
    give_handle_back(set->handle);
}

void handles_destroy_all(void)
{
    for (int handle = 0; handle < handles_made; handle++) {
        struct claimed claimed = { 0 };
        uint64_t state = SLOT_FREE;

        if (atomic_compare_exchange_strong(&slots[handle].state, &state, CALL_MARK)) {
            event_set_free_array(sets[handle]);
            slots[handle].state = SLOT_FREE;
        } else if (claim(&claimed, handle) == CLAIM_HELD && !claimed.is_nested) {
            claimed.set->is_changing = true;
            event_set_clear(claimed.set);
            event_set_free_array(claimed.set);
            handle_destroy(&claimed);
        }
    }
}

void handles_release_own(void)
{
    for (int handle = 0; handle < handles_made; handle++) {
        if (is_own_claim(slots[handle].state)) {
            event_set_recover(sets[handle]);
            slots[handle].state = SLOT_INDIRECT;
        }
    }
}

/* The child's sets have counted nothing yet. A claim by another thread would never end, and if that
 * thread was changing the set, the set is in no state to be used or freed. */
void handles_after_fork(void)
{
    for (int handle = 0; handle < handles_made; handle++) {
        struct event_set *set = sets[handle];
        uint64_t state = slots[handle].state;

        if (state == SLOT_FREE)
            continue;
        if (set->was_started)
            set->kept_error = PAPI_ENOTRUN;
        set->was_started = false;
        set->thread = 0;
        if (is_own_claim(state))
            continue;
        slots[handle].state = set->is_changing ? SLOT_FREE : SLOT_INDIRECT;
        if (set->is_changing) {
            *set = (struct event_set){ handle };
            slots[handle].counters = NULL;
        }
    }
}
