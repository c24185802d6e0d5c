/* The calls that make event sets, fill them and ask about them. */
#include <string.h>

#include "base/array.h"
#include "base/guest/guest.h"
#include "compat/papi/components/settings.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/codes.h"
#include "compat/papi/sets/counting.h"
#include "compat/papi/state.h"
#include "compat/papi/threads.h"

int PAPI_create_eventset(int *set)
{
    KEEP_ERRNO;

    REQUIRE_INIT();
    if (!set)
        return papi_fail_null("the place for the handle");
    if (*set != PAPI_NULL)
        return papi_fail(PAPI_EINVAL, "set the handle to PAPI_NULL before PAPI_create_eventset");

    int result = threads_register_caller();
    return result < 0 ? result : handle_create(set);
}

int PAPI_cleanup_eventset(int set)
{
    CLAIMED claimed;
    int result = handle_claim_stopped(&claimed, set, CLAIM_TO_CHANGE_QUICKLY);

    if (result == PAPI_OK)
        event_set_clear(claimed.set);
    return result;
}

int PAPI_destroy_eventset(int *set)
{
    if (!set)
        return papi_fail_null("the handle's address");

    CLAIMED claimed;
    int result = handle_claim_stopped(&claimed, *set, CLAIM_TO_CHANGE_QUICKLY);

    if (result < 0)
        return result;
    if (claimed.set->member_count > 0)
        return papi_fail(PAPI_EINVAL, "set %d has events; call PAPI_cleanup_eventset first", *set);
    handle_destroy(&claimed);
    *set = PAPI_NULL;
    return PAPI_OK;
}

static void bind(struct event_set *set, int component)
{
    struct set_settings settings = component_default_settings(component);

    settings.is_multiplexed = set->settings.is_multiplexed;
    set->settings = settings;
    set->component = component;
}

int PAPI_assign_eventset_component(int set, int component)
{
    CLAIMED claimed;
    int result = handle_claim_stopped(&claimed, set, CLAIM_TO_CHANGE);

    if (result == PAPI_OK)
        result = component_check_enabled(component);
    if (result < 0)
        return result;
    if (claimed.set->component != NO_COMPONENT)
        return papi_fail(PAPI_EINVAL, "set %d has a component already", set);
    bind(claimed.set, component);
    return PAPI_OK;
}

/* ---- Adding and removing ---- */

static int check_addable(const struct event_set *set, const struct coded_event *added)
{
    const char *name = tally_event_name(added->event);

    if (set->component != NO_COMPONENT && set->component != added->component)
        return papi_fail(PAPI_EINVAL, "'" NAME_FORMAT "' is of another component than set %d", name,
                         set->handle);
    if (event_set_find(set, added->code) >= 0)
        return papi_fail(PAPI_ECNFLCT, "'" NAME_FORMAT "' is in set %d already", name, set->handle);
    if (set->member_count == SET_EVENTS_MAX)
        return papi_fail(PAPI_ECOUNT, "a set holds at most %d events", SET_EVENTS_MAX);
    return component_check_enabled(added->component);
}

static void append_member(struct event_set *set, const struct coded_event *added)
{
    set->members[set->member_count] =
        (struct set_member){ .code = added->code, .event = added->event };
    atomic_signal_fence(memory_order_seq_cst);
    set->member_count++;
}

static NOINLINE int add_slowly(struct event_set *set, const struct coded_event *added)
{
    GUEST_CALL;

    if (set->member_count == set->member_capacity) {
        if (!ARRAY_MAKE_ROOM(set->members, set->member_capacity))
            return papi_fail_no_memory();
        set->member_capacity++;
    }

    bool has_counter = event_set_has_counter_for(set, added->event);
    append_member(set, added);

    int result = has_counter ? PAPI_OK : event_set_reopen(set);
    set->member_count -= result < 0;
    return result;
}

static int add(struct event_set *set, int code)
{
    struct coded_event added;
    int old_component = set->component;
    int result = codes_look_up(&added, code);

    if (result == PAPI_OK)
        result = check_addable(set, &added);
    if (result < 0)
        return result;
    if (old_component == NO_COMPONENT)
        bind(set, added.component);
    if (set->member_count < set->member_capacity && event_set_has_counter_for(set, added.event))
        append_member(set, &added);
    else if ((result = add_slowly(set, &added)) < 0)
        set->component = old_component;
    return result;
}

static int remove_member(struct event_set *set, int code)
{
    GUEST_CALL;
    int index = event_set_find(set, code);

    if (index < 0)
        return papi_fail(PAPI_EINVAL, "set %d has no event %#x", set->handle, (unsigned)code);

    struct set_member *place = &set->members[index];
    struct set_member removed = *place;
    size_t behind = (--set->member_count - (size_t)index) * sizeof *place;

    memmove(place, place + 1, behind);

    int result = event_set_reopen(set);
    if (result < 0) {
        memmove(place + 1, place, behind);
        *place = removed;
        set->member_count++;
    } else {
        event_set_free_member(set, &removed);
    }
    return result;
}

typedef int member_change(struct event_set *set, int code);

static int change_each(int handle, const int *codes, int count, member_change *change)
{
    KEEP_ERRNO;
    CLAIMED claimed;
    int result = counting_claim_keeping_counts(&claimed, handle, CLAIM_TO_CHANGE_QUICKLY);

    if (result < 0)
        return result;
    if (!codes || count <= 0)
        return papi_fail(PAPI_EINVAL, "the array of events is NULL or empty");
    for (int done = 0; done < count; done++) {
        result = change(claimed.set, codes[done]);
        if (result < 0)
            return done > 0 ? done : result;
    }
    return PAPI_OK;
}

static int change_by_name(int handle, const char *name, member_change *change)
{
    int code;
    int result = PAPI_event_name_to_code(name, &code);

    return result < 0 ? result : change_each(handle, &code, 1, change);
}

int PAPI_add_event(int set, int code)
{
    return change_each(set, &code, 1, add);
}

int PAPI_add_events(int set, int *codes, int count)
{
    return change_each(set, codes, count, add);
}

int PAPI_add_named_event(int set, const char *name)
{
    return change_by_name(set, name, add);
}

int PAPI_remove_event(int set, int code)
{
    return change_each(set, &code, 1, remove_member);
}

int PAPI_remove_events(int set, int *codes, int count)
{
    return change_each(set, codes, count, remove_member);
}

int PAPI_remove_named_event(int set, const char *name)
{
    return change_by_name(set, name, remove_member);
}

/* ---- Questions ---- */

int PAPI_num_events(int set)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, set, CLAIM_TO_READ);

    return result < 0 ? result : (int)claimed.set->member_count;
}

int PAPI_get_eventset_component(int set)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, set, CLAIM_TO_READ);

    if (result == PAPI_OK)
        result = event_set_check_bound(claimed.set);
    return result < 0 ? result : claimed.set->component;
}

int PAPI_list_events(int set, int *codes, int *count)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, set, CLAIM_TO_READ);

    if (result < 0)
        return result;
    if (!count || *count < 0 || (*count > 0 && !codes))
        return papi_fail(PAPI_EINVAL, "PAPI_list_events needs an array and its length");
    for (size_t i = 0; i < claimed.set->member_count && i < (size_t)*count; i++)
        codes[i] = claimed.set->members[i].code;
    *count = (int)claimed.set->member_count;
    return PAPI_OK;
}

int PAPI_state(int set, int *state)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, set, CLAIM_TO_READ);

    if (result < 0)
        return result;
    if (!state)
        return papi_fail_null("the place for the state");

    const struct set_settings *settings = &claimed.set->settings;
    *state = tally_set_is_running(event_set_counters(claimed.set)) ? PAPI_RUNNING : PAPI_STOPPED;
    if (settings->is_multiplexed)
        *state |= PAPI_MULTIPLEXING;
    for (size_t i = 0; i < claimed.set->member_count; i++) {
        if (claimed.set->members[i].threshold)
            *state |= PAPI_OVERFLOWING;
        if (claimed.set->members[i].profile)
            *state |= PAPI_PROFILING;
    }
    if (settings->attached_thread)
        *state |= PAPI_ATTACHED;
    if (settings->attached_cpu != NO_CPU)
        *state |= PAPI_CPU_ATTACHED;
    return PAPI_OK;
}
