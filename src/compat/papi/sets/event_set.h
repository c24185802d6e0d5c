/* One of PAPI's event sets. A native set's events are fixed, so a change opens a new one in place
 * of the old. If that fails, the old one is still there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <papi.h>
#include <tally/tally.h>

#include "compat/papi/components/settings.h"
#include "compat/papi/sets/slots.h"

struct event_set {
    int handle;
    int component;
    volatile bool is_changing;
    bool was_started; /* with the counters that it has now */
    int thread;       /* the one that last changed it, and that it counts by default */
    struct set_settings settings;
    struct set_member *members;
    volatile size_t member_count;
    size_t member_capacity; /* the array stays for the next set with this handle */
    bool has_offsets;
    int kept_error; /* what reading gives until the next start or reset, if its counts are gone */
    bool has_overflow; /* in the counters that it has now */
    bool overflows_by_timer;
    PAPI_overflow_handler_t handler;

    /* Set with the first threshold. It gives new counters the members' thresholds, and returns
     * whether there are any, or a TALLY_E* code. */
    int (*apply_overflow)(const struct event_set *set, struct tally_set *counters);

    _Atomic uint64_t destroyed_at; /* by the number of sets that have been destroyed */
};

/* Makes a set that has been cleared a new one. */
void event_set_begin(struct event_set *set);

/* For a set with no members. */
void event_set_free_array(struct event_set *set);

/* Repairs a set after a signal handler has jumped out of a call on it. */
void event_set_recover(struct event_set *set);

/* Takes its events, counters and component away. It stays multiplexed, as in PAPI. */
void event_set_clear(struct event_set *set);

static inline struct tally_set *event_set_counters(const struct event_set *set)
{
    return slots[set->handle].counters;
}

static inline bool event_set_is_direct(const struct event_set *set)
{
    return set->was_started && !set->has_offsets && !set->has_overflow &&
           set->component == COMPONENT_CPU;
}

/* These return PAPI_OK, or an error with its sentence. */

int event_set_check_bound(const struct event_set *set);

/* Whether the set has counters, or can take cached ones, with that event after its members. The
 * caller then adds it. The counters may have more events still, until event_set_complete(). */
bool event_set_has_counter_for(struct event_set *set, const struct tally_event *event);

/* Checks that the members can be counted together, with the settings that the set has now. */
int event_set_reopen(struct event_set *set);
int event_set_complete(struct event_set *set);

int event_set_change_settings(struct event_set *set, struct set_settings settings);

/* Opens new counters, whatever the set has. */
int event_set_open_anew(struct event_set *set);

void event_set_free_member(const struct event_set *set, struct set_member *member);

/* The index of the member, or -1. */
int event_set_find(const struct event_set *set, int code);

/* Whether a new set of the event's component could count it. */
int event_set_try_event(const struct tally_event *event, int component);
