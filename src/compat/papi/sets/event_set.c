#include "compat/papi/sets/event_set.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/guest/guest.h"
#include "compat/papi/errors.h"
#include "compat/papi/sets/counter_cache.h"
#include "os/tasks.h"

void event_set_begin(struct event_set *set)
{
    set->component = NO_COMPONENT;
    set->settings = component_default_settings(COMPONENT_CPU);
    set->thread = 0;
    set->overflows_by_timer = false;
    set->handler = NULL;
}

void event_set_free_array(struct event_set *set)
{
    free(set->members);
    set->members = NULL;
    set->member_capacity = 0;
}

static void replace_counters(struct event_set *set, struct tally_set *counters)
{
    struct tally_set *old = event_set_counters(set);

    set->was_started = false;
    set->has_overflow = false;
    if (!old && !counters)
        return;

    GUEST_CALL;
    slots[set->handle].counters = counters;
    tally_set_close(old);
}

void event_set_recover(struct event_set *set)
{
    if (set->member_count == 0)
        replace_counters(set, NULL);
    set->was_started |= tally_set_is_running(event_set_counters(set));
    set->is_changing = false;
}

static bool has_kind(const struct tally_set *counters, unsigned kinds)
{
    for (size_t i = 0, size = tally_set_size(counters); i < size; i++)
        if (tally_event_kind(tally_set_event(counters, i)) & kinds)
            return true;
    return false;
}

/* Sets with the same key can use each other's counters. 0 for a set whose counters are its own. */
static int cache_key_of(const struct set_settings *settings)
{
    if (settings->granularity != PAPI_GRN_THR || settings->attached_thread ||
        settings->attached_cpu != NO_CPU || settings->inherits)
        return 0;
    return settings->domain * 2 + settings->is_multiplexed;
}

static void offer_to_cache(struct event_set *set)
{
    struct tally_set *counters = event_set_counters(set);
    int key = cache_key_of(&set->settings);

    if (!counters || !key || set->has_overflow || set->component != COMPONENT_CPU ||
        set->thread != own_thread_id() || tally_set_is_running(counters) ||
        has_kind(counters, TALLY_KIND_BREAKPOINT | TALLY_KIND_TRACEPOINT))
        return;
    set->was_started = false;
    counter_cache_keep(&slots[set->handle].counters, key);
}

void event_set_free_member(const struct event_set *set, struct set_member *member)
{
    if (!member->profile && !member->state)
        return;

    GUEST_CALL;
    free(member->profile);
    if (member->state)
        components[set->component]->free_state(member->state);
}

void event_set_clear(struct event_set *set)
{
    bool is_multiplexed = set->settings.is_multiplexed;
    size_t member_count = set->member_count;

    /* First, so that no member is ever without its counter. */
    set->member_count = 0;
    offer_to_cache(set);
    replace_counters(set, NULL);
    for (size_t i = 0; i < member_count; i++)
        event_set_free_member(set, &set->members[i]);
    set->has_offsets = false;
    set->kept_error = PAPI_OK;
    set->component = NO_COMPONENT;
    set->settings = component_default_settings(COMPONENT_CPU);
    set->settings.is_multiplexed = is_multiplexed;
}

int event_set_check_bound(const struct event_set *set)
{
    if (set->component != NO_COMPONENT)
        return PAPI_OK;
    return papi_fail(PAPI_ENOCMP,
                     "add an event to set %d, or call PAPI_assign_eventset_component, first",
                     set->handle);
}

int event_set_find(const struct event_set *set, int code)
{
    for (size_t i = 0; i < set->member_count; i++)
        if (set->members[i].code == code)
            return (int)i;
    return -1;
}

struct native_options {
    struct tally_set_options options;
    char cpus[16];
};

static void translate(struct native_options *native, const struct set_settings *settings,
                      int component)
{
    struct tally_set_options *options = &native->options;
    enum component_scope scope = components[component]->scope;
    int cpu = settings->attached_cpu;

    *options =
        (struct tally_set_options){ .size = sizeof *options, .exact = !settings->is_multiplexed };
    options->domain = (settings->domain & PAPI_DOM_USER ? TALLY_DOMAIN_USER : 0) |
                      (settings->domain & PAPI_DOM_KERNEL ? TALLY_DOMAIN_KERNEL : 0) |
                      (settings->domain & PAPI_DOM_SUPERVISOR ? TALLY_DOMAIN_HYPERVISOR : 0);

    if (scope != SCOPE_OF_SETTINGS) {
        options->target = scope == SCOPE_THREAD ? TALLY_TARGET_THREAD : TALLY_TARGET_PROCESS;
        options->id = scope == SCOPE_MACHINE ? 0 : settings->attached_thread;
        options->inherit = scope != SCOPE_MACHINE && settings->inherits;
        return;
    }
    if (cpu == NO_CPU && settings->granularity == PAPI_GRN_SYS)
        cpu = sched_getcpu();
    if (cpu != NO_CPU) {
        snprintf(native->cpus, sizeof native->cpus, "%d", cpu);
        options->cpus = native->cpus;
    }
    if (cpu != NO_CPU || settings->granularity == PAPI_GRN_SYS_CPU) {
        options->target = TALLY_TARGET_CPUS;
        return;
    }
    options->target =
        settings->granularity == PAPI_GRN_PROC ? TALLY_TARGET_PROCESS : TALLY_TARGET_THREAD;
    options->id = settings->attached_thread;
    options->inherit = settings->inherits;
}

static int open_counters(struct event_set *set, int thread)
{
    GUEST_CALL;
    const struct tally_event *events[SET_EVENTS_MAX];
    struct native_options native;
    struct tally_set *counters = NULL;

    for (size_t i = 0; i < set->member_count; i++)
        events[i] = set->members[i].event;
    translate(&native, &set->settings, set->component);
    if (native.options.target == TALLY_TARGET_THREAD && !native.options.id &&
        thread != own_thread_id())
        native.options.id = thread;

    int result = tally_set_open_events(&counters, events, set->member_count, &native.options);
    bool may_retry = result == TALLY_ESYSTEM;

    if (may_retry)
        counter_cache_close_all();
    /* A breakpoint takes its register when it is opened, so old and new may not fit together. */
    if (result == TALLY_ECOUNTERS && has_kind(event_set_counters(set), TALLY_KIND_BREAKPOINT)) {
        replace_counters(set, NULL);
        may_retry = true;
    }
    if (may_retry)
        result = tally_set_open_events(&counters, events, set->member_count, &native.options);
    if (result == 0 && set->apply_overflow && (result = set->apply_overflow(set, counters)) < 0)
        tally_set_close(counters);
    if (result < 0)
        return papi_fail_native(result);
    replace_counters(set, counters);
    set->has_overflow = result;
    set->thread = thread;
    return PAPI_OK;
}

/* If the open counters begin with the members' events, those are known to fit together. */
static bool counters_cover_members(const struct event_set *set)
{
    for (size_t i = 0; i < set->member_count; i++)
        if (tally_set_event(event_set_counters(set), i) != set->members[i].event)
            return false;
    return true;
}

static bool may_keep_counters(const struct event_set *set)
{
    return cache_key_of(&set->settings) && !set->was_started && !set->has_overflow &&
           set->thread == own_thread_id() && counters_cover_members(set);
}

bool event_set_has_counter_for(struct event_set *set, const struct tally_event *event)
{
    int key = cache_key_of(&set->settings);

    if (key && set->component == COMPONENT_CPU && set->member_count == 0 &&
        !event_set_counters(set)) {
        set->thread = own_thread_id();
        counter_cache_take(&slots[set->handle].counters, event, key);
    }
    return may_keep_counters(set) &&
           tally_set_event(event_set_counters(set), set->member_count) == event;
}

int event_set_reopen(struct event_set *set)
{
    if (set->member_count == 0) {
        replace_counters(set, NULL);
        return PAPI_OK;
    }
    return may_keep_counters(set) ? PAPI_OK : open_counters(set, own_thread_id());
}

int event_set_open_anew(struct event_set *set)
{
    return open_counters(set, own_thread_id());
}

int event_set_complete(struct event_set *set)
{
    if (tally_set_size(event_set_counters(set)) == set->member_count)
        return PAPI_OK;
    return open_counters(set, set->thread ? set->thread : own_thread_id());
}

int event_set_change_settings(struct event_set *set, struct set_settings settings)
{
    struct set_settings old = set->settings;

    set->settings = settings;

    int result = set->member_count ? event_set_open_anew(set) : event_set_reopen(set);
    if (result < 0)
        set->settings = old;
    return result;
}

int event_set_try_event(const struct tally_event *event, int component)
{
    GUEST_CALL;
    struct set_settings settings = component_default_settings(component);
    struct native_options native;
    struct tally_set *counters;

    if (components[component]->query)
        return components[component]->query(event);
    translate(&native, &settings, component);

    int result = tally_set_open_events(&counters, &event, 1, &native.options);
    if (result < 0)
        return papi_fail_native(result);
    tally_set_close(counters);
    return PAPI_OK;
}
