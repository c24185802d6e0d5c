/* Each call claims its slot with one atomic operation and calls the native API. Whatever else a set
 * or a result needs is out of line. */
#include "compat/papi/sets/counting.h"

#include <signal.h>
#include <string.h>

#include "base/guest/guest.h"
#include "base/text/text.h"
#include "base/wrapping.h"
#include "compat/papi/components/values.h"
#include "compat/papi/errors.h"

_Static_assert(sizeof(long long) == sizeof(int64_t), "PAPI's values are passed on as they are");

static ALWAYS_INLINE int call_native(struct tally_set *counters, enum operation operation,
                                     long long *values)
{
    switch (operation) {
    case START:
        return tally_set_start(counters);
    case READ:
        return tally_set_read_counts(counters, (int64_t *)values);
    case ACCUMULATE:
        return tally_set_accumulate(counters, (int64_t *)values);
    case RESET:
        return tally_set_reset(counters, NULL);
    default:
        return tally_set_stop_counts(counters, (int64_t *)values);
    }
}

/* perf's other machine-wide events may be multiplexed, which PAPI's users must ask for. */
static bool is_only_coarse(const struct tally_event *event)
{
    bool is_of_perf = !(tally_event_kind(event) & (TALLY_KIND_NODE | TALLY_KIND_GPU));

    return tally_event_is_machine_wide(event) &&
           (!is_of_perf || text_contains(tally_event_name(event), "energy"));
}

/* Whether the values can be estimates only because counters such as RAPL's move in steps. PAPI's
 * users expect that. */
static bool accepts_estimates(const struct event_set *set)
{
    for (size_t i = 0; i < set->member_count; i++)
        if (!is_only_coarse(set->members[i].event))
            return false;
    return true;
}

static int translate_result(const struct event_set *set, int result)
{
    if (result == TALLY_ESTOPPED)
        return papi_fail(PAPI_ENOTRUN, "start set %d first", set->handle);
    if (result == TALLY_ERUNNING)
        return papi_fail(PAPI_EISRUN, "set %d has been started already", set->handle);
    if (result < 0)
        return papi_fail_native(result);
    /* PAPI's manual promises no exact counts under overflow. */
    if (result == TALLY_ESTIMATED && !set->settings.is_multiplexed && !set->has_overflow &&
        !accepts_estimates(set))
        return papi_fail(PAPI_ECLOST,
                         "the values of set %d are estimates, as it had to share its counters or "
                         "could not see all of its target; PAPI_set_multiplex accepts estimates",
                         set->handle);
    return PAPI_OK;
}

static int start(struct event_set *set)
{
    if (set->member_count == 0)
        return papi_fail(PAPI_EINVAL, "set %d has no events to start", set->handle);

    int result = event_set_complete(set);
    if (result == PAPI_OK)
        result = translate_result(set, tally_set_start(event_set_counters(set)));
    set->was_started |= result == PAPI_OK;
    return result;
}

static int count(struct event_set *set, enum operation operation, long long *values)
{
    if (operation == START || operation == RESET)
        set->kept_error = PAPI_OK;
    if (operation == START)
        return start(set);
    if (set->was_started)
        return translate_result(set, call_native(event_set_counters(set), operation, values));

    if (set->kept_error && operation != STOP)
        return papi_fail(set->kept_error, "set %d has no counts %s; start it", set->handle,
                         set->kept_error == PAPI_ENOTRUN ? "in this forked child" : "to keep");

    /* Before its first start, a set has counted nothing. */
    if (values && operation == READ)
        memset(values, 0, set->member_count * sizeof *values);
    return operation == STOP ? translate_result(set, TALLY_ESTOPPED) : PAPI_OK;
}

/* What PAPI_write has set lasts until the counts are next zeroed. */
static void apply_offsets(struct event_set *set, enum operation operation, long long *values)
{
    for (size_t i = 0; values && i < set->member_count; i++)
        values[i] = wrapping_add(values[i], set->members[i].offset);
    set->has_offsets = operation == READ || operation == STOP;
}

/* For a component that gives the values itself. The native set keeps only the state. */
static int count_by_component(struct event_set *set, enum operation operation, long long *values)
{
    int result = operation == START || operation == STOP ? count(set, operation, NULL) : PAPI_OK;

    if (result < 0)
        return result;
    return components[set->component]->count(set->members, set->member_count, operation,
                                             tally_set_is_running(event_set_counters(set)), values);
}

/* For a component whose values are not the native counts. */
static NOINLINE int count_and_convert(struct event_set *set, enum operation operation,
                                      long long *values)
{
    const struct component *component = components[set->component];
    long long counts[SET_EVENTS_MAX];

    for (size_t i = 0; i < set->member_count; i++)
        counts[i] = operation == ACCUMULATE ? 0 : TALLY_NO_COUNT;

    int result = count(set, operation, counts);
    if (result != PAPI_OK && (result != PAPI_ECLOST || !set->was_started))
        return result;
    for (size_t i = 0; i < set->member_count; i++) {
        const struct tally_event *event = set->members[i].event;
        bool is_lost = result == PAPI_ECLOST && counts[i] == TALLY_NO_COUNT;
        long long value = is_lost ? TALLY_NO_COUNT : value_of_count(component, event, counts[i]);

        values[i] =
            operation == ACCUMULATE ? value_accumulate(component, event, values[i], value) : value;
    }
    return result;
}

static int run(struct event_set *set, enum operation operation, long long *values)
{
    int result = event_set_check_bound(set);

    if (result < 0)
        return result;
    if (!values && (operation == READ || operation == ACCUMULATE))
        return papi_fail(PAPI_EINVAL, "the array for the values is NULL");
    if (components[set->component]->count)
        return count_by_component(set, operation, values);
    if (values && components[set->component]->scaling != SCALE_IN_UNITS)
        result = count_and_convert(set, operation, values);
    else
        result = count(set, operation, values);
    if (result == PAPI_OK && set->has_offsets)
        apply_offsets(set, operation, values);
    return result;
}

/* Offsets are whole numbers that are added to the native set's counts. */
static bool can_have_offsets(const struct event_set *set)
{
    const struct component *component = components[set->component];

    for (size_t i = 0; i < set->member_count; i++)
        if (value_is_double(component, set->members[i].event))
            return false;
    return !component->count;
}

static NOINLINE void keep_counts(struct event_set *set)
{
    if (!can_have_offsets(set))
        return;

    GUEST_CALL;
    long long values[SET_EVENTS_MAX];

    papi_begin_quiet();
    set->kept_error = run(set, READ, values);
    papi_end_quiet();
    set->was_started = false;
    set->has_offsets = set->kept_error == PAPI_OK;
    for (size_t i = 0; set->has_offsets && i < set->member_count; i++)
        set->members[i].offset = values[i];
}

int counting_claim_keeping_counts(struct claimed *claimed, int handle, enum claim_purpose purpose)
{
    int result = handle_claim_stopped(claimed, handle, purpose);

    if (result == PAPI_OK && claimed->set->was_started)
        keep_counts(claimed->set);
    return result;
}

static bool has_own_state(const struct event_set *set)
{
    return set->has_offsets ||
           (set->component != NO_COMPONENT && components[set->component]->count);
}

/* Such state is renewed together with the window, and a jump must not come in between. */
static NOINLINE int run_whole(struct event_set *set, enum operation operation, long long *values)
{
    GUEST_CALL;

    return run(set, operation, values);
}

/* Before a stop: delivers the overflows that a timer has not noticed yet. */
static void flush_overflows(int handle)
{
    bool is_due;

    {
        CLAIMED claimed;

        is_due = handle_try_claim(&claimed, handle) == CLAIM_HELD && claimed.set->has_overflow &&
                 components[claimed.set->component]->polls_overflow &&
                 tally_set_is_running(event_set_counters(claimed.set));
    }
    if (is_due)
        pthread_kill(pthread_self(), tally_overflow_signal());
}

static NOINLINE int run_indirectly(int handle, long long *values, enum operation operation)
{
    if (operation == STOP)
        flush_overflows(handle);

    CLAIMED claimed;
    bool changes = operation == START || operation == STOP;
    int result = handle_claim(&claimed, handle, changes ? CLAIM_TO_CHANGE_QUICKLY : CLAIM_TO_READ);

    if (result < 0)
        return result;
    /* The stop delivers the last overflows, whose handler may read the set. */
    if (operation == STOP && claimed.set->has_overflow && !claimed.set->overflows_by_timer)
        claimed.set->is_changing = false;
    if (operation != READ && operation != STOP && has_own_state(claimed.set))
        return run_whole(claimed.set, operation, values);
    return run(claimed.set, operation, values);
}

static NOINLINE int finish_unusual(int result, struct slot *slot)
{
    result = translate_result(handle_set((int)(slot - slots)), result);
    slot_release_direct(slot);
    return result;
}

static ALWAYS_INLINE int dispatch(int handle, long long *values, enum operation operation)
{
    if (unlikely((unsigned)handle >= HANDLE_COUNT))
        return run_indirectly(handle, values, operation);

    struct slot *slot = &slots[handle];
    if (!slot_try_claim_direct(slot))
        return run_indirectly(handle, values, operation);

    int result = call_native(slot->counters, operation, values);
    if (unlikely(result != TALLY_EXACT))
        return finish_unusual(result, slot);
    slot_release_direct(slot);
    return PAPI_OK;
}

int PAPI_start(int set)
{
    return dispatch(set, NULL, START);
}

int PAPI_read(int set, long long *values)
{
    return dispatch(set, values, READ);
}

int PAPI_accum(int set, long long *values)
{
    return dispatch(set, values, ACCUMULATE);
}

int PAPI_reset(int set)
{
    return dispatch(set, NULL, RESET);
}

int PAPI_stop(int set, long long *values)
{
    return dispatch(set, values, STOP);
}

int PAPI_read_ts(int set, long long *values, long long *cycles)
{
    if (!cycles)
        return papi_fail_null("the place for the time");

    int result = PAPI_read(set, values);
    *cycles = PAPI_get_real_cyc();
    return result;
}

int PAPI_write(int set, long long *values)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, set, CLAIM_TO_CHANGE);

    if (result < 0)
        return result;
    if (!values)
        return papi_fail_null("the array of values");
    if ((result = event_set_check_bound(claimed.set)) < 0)
        return result;

    const struct component *component = components[claimed.set->component];
    if (component->write)
        result = component->write(claimed.set->members, claimed.set->member_count, values);
    if (result != 0)
        return result < 0 ? result : PAPI_OK;
    if (!can_have_offsets(claimed.set))
        return papi_fail(PAPI_ENOSUPP,
                         "only whole counts can be written, and set %d has other values", set);
    for (size_t i = 0; i < claimed.set->member_count; i++)
        if (tally_event_is_gauge(claimed.set->members[i].event))
            return papi_fail(PAPI_ENOSUPP, "'" NAME_FORMAT "' is a level, and cannot be written",
                             tally_event_name(claimed.set->members[i].event));
    result = run(claimed.set, RESET, NULL);
    if (result < 0)
        return result;
    for (size_t i = 0; i < claimed.set->member_count; i++)
        claimed.set->members[i].offset = values[i];
    claimed.set->has_offsets = true;
    return PAPI_OK;
}
