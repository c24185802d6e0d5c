#include "compat/papi/sets/overflow.h"

#include <stdlib.h>

#include "base/guest/guest.h"
#include "compat/papi/errors.h"
#include "compat/papi/sets/counting.h"
#include "compat/papi/sets/profile.h"

/* The overflow vector has a bit for each event, by its index. */
enum {
    VECTOR_BITS = 64
};

atomic_int overflow_timer_ns = DEFAULT_INTERVAL_NS;

static bool has_stopped(int handle)
{
    CLAIMED claimed;
    enum claim_result result = handle_try_claim(&claimed, handle);

    if (result == CLAIM_HELD)
        return !tally_set_is_running(event_set_counters(claimed.set));
    return result == CLAIM_REFUSED;
}

/* What is not delivered now, since another thread is using the set, is due with the next signal. */
static bool on_overflow(const struct tally_overflow *overflow, void *context)
{
    int handle = (int)((struct slot *)context - slots);
    PAPI_overflow_handler_t handler;
    uint64_t calls;

    /* The claim ends before the program's handler runs, so that it may stop the set. */
    {
        CLAIMED claimed;

        if (handle_try_claim(&claimed, handle) != CLAIM_HELD ||
            overflow->index >= claimed.set->member_count)
            return false;

        const struct set_member *member = &claimed.set->members[overflow->index];
        if (member->profile)
            profile_add(member->profile, overflow->address, overflow->times);
        handler = member->profile ? NULL : claimed.set->handler;
        calls = claimed.set->overflows_by_timer ? 1 : overflow->times;
    }
    for (; handler && calls > 0; calls--) {
        handler(handle, overflow->address, (long long)(1ULL << overflow->index),
                overflow->ucontext);
        if (calls > 1 && has_stopped(handle))
            break;
    }
    return true;
}

static int apply(const struct event_set *set, struct tally_set *counters)
{
    uint64_t periods[SET_EVENTS_MAX];
    bool has_any = false;

    for (size_t i = 0; i < set->member_count; i++) {
        periods[i] = (uint64_t)set->members[i].threshold;
        has_any |= periods[i] > 0;
    }
    if (!has_any)
        return false;

    uint64_t poll_ns = set->overflows_by_timer ? (uint64_t)overflow_timer_ns : 0;
    int result =
        tally_set_on_overflow(counters, periods, poll_ns, on_overflow, &slots[set->handle]);
    return result < 0 ? result : true;
}

static int check_request(const struct event_set *set, int index, int threshold, bool by_timer)
{
    if (index < 0)
        return papi_fail(PAPI_ENOEVNT, "add the event to set %d first", set->handle);
    if (threshold < 0)
        return papi_fail(PAPI_EINVAL, "the threshold %d is negative", threshold);
    if (threshold == 0 && set->members[index].threshold == 0)
        return papi_fail(PAPI_EINVAL, "the event has no threshold to turn off");
    if (index >= VECTOR_BITS)
        return papi_fail(PAPI_ECOUNT, "only a set's first %d events can overflow", VECTOR_BITS);
    for (size_t i = 0; i < set->member_count && threshold > 0; i++)
        if (i != (size_t)index && set->members[i].threshold && set->overflows_by_timer != by_timer)
            return papi_fail(PAPI_ECNFLCT, "either all of a set's overflows are FORCE_SW, or none");
    return PAPI_OK;
}

static int configure(struct event_set *set, int code, int threshold, bool by_timer,
                     struct profile **profile)
{
    int index = event_set_find(set, code);
    int result = check_request(set, index, threshold, by_timer);

    if (result == PAPI_OK && components[set->component]->check_overflow)
        result = components[set->component]->check_overflow();
    if (result < 0)
        return result;

    struct set_member *member = &set->members[index];
    int old_threshold = member->threshold;
    bool was_by_timer = set->overflows_by_timer;

    set->apply_overflow = apply;
    member->threshold = threshold;
    set->overflows_by_timer = threshold ? by_timer : was_by_timer;
    result = event_set_open_anew(set);
    if (result < 0) {
        member->threshold = old_threshold;
        set->overflows_by_timer = was_by_timer;
        return result;
    }

    struct profile *old_profile = member->profile;
    member->profile = *profile;
    *profile = old_profile;
    return PAPI_OK;
}

/* Sets one event's threshold, with a handler or else a profile, which this takes over. */
static int overflow_configure(int handle, int code, int threshold, bool by_timer,
                              PAPI_overflow_handler_t handler, struct profile *profile)
{
    KEEP_ERRNO;
    CLAIMED claimed;
    int result = counting_claim_keeping_counts(&claimed, handle, CLAIM_TO_CHANGE);

    if (result == PAPI_OK)
        result = configure(claimed.set, code, threshold, by_timer, &profile);
    if (result == PAPI_OK && handler && threshold > 0)
        claimed.set->handler = handler;
    free(profile);
    return result;
}

int PAPI_overflow(int set, int code, int threshold, int flags, PAPI_overflow_handler_t handler)
{
    if (threshold > 0 && !handler)
        return papi_fail_null("the handler");
    return overflow_configure(set, code, threshold, flags & PAPI_OVERFLOW_FORCE_SW, handler, NULL);
}

int PAPI_sprofil(PAPI_sprofil_t *ranges, int range_count, int set, int code, int threshold,
                 int flags)
{
    GUEST_CALL;

    if (threshold <= 0)
        return overflow_configure(set, code, threshold, false, NULL, NULL);

    struct profile *profile;
    int result = profile_create(&profile, ranges, range_count, flags);
    if (result < 0)
        return result;
    return overflow_configure(set, code, threshold, flags & PAPI_PROFIL_FORCE_SW, NULL, profile);
}

int PAPI_profil(void *buckets, unsigned size, vptr_t offset, unsigned scale, int set, int code,
                int threshold, int flags)
{
    return PAPI_sprofil(&(PAPI_sprofil_t){ buckets, size, offset, scale }, 1, set, code, threshold,
                        flags);
}

int PAPI_get_overflow_event_index(int set, long long overflow_vector, int *indexes, int *count)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, set, CLAIM_TO_READ);
    int found = 0;

    if (result < 0)
        return result;
    if (!indexes || !count || *count < 1 || !overflow_vector || claimed.set->member_count == 0)
        return papi_fail(PAPI_EINVAL, "%s needs a set with events, a vector and an array",
                         __func__);
    for (size_t i = 0; i < claimed.set->member_count && i < VECTOR_BITS && found < *count; i++)
        if ((unsigned long long)overflow_vector >> i & 1)
            indexes[found++] = (int)i;
    *count = found;
    return PAPI_OK;
}
