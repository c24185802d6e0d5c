/* One of PAPI's event sets. A native set's events are fixed, so a change opens a new one in place
 * of the old. If that fails, the old one is still there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <papi.h>
#include <tally/tally.h>

#include "compat/papi/handles.h"

enum {
    NO_COMPONENT = -1,
    NO_CPU = -1,
    SET_EVENTS_MAX = 384
};

enum {
    COMPONENT_CPU,
    COMPONENT_UNCORE,
    COMPONENT_TOPDOWN,
    COMPONENT_RAPL,
    COMPONENT_POWERCAP,
    COMPONENT_CORETEMP,
    COMPONENT_LMSENSORS,
    COMPONENT_STEALTIME,
    COMPONENT_IO,
    COMPONENT_APPIO,
    COMPONENT_NET,
    COMPONENT_INFINIBAND,
    COMPONENT_LUSTRE,
    COMPONENT_AMD_SMI,
    COMPONENT_ROCM_SMI,
    COMPONENT_NVML,
    COMPONENT_CUDA,
    COMPONENT_SDE,
#if TALLY_PAPI_ABI >= 700
    COMPONENT_SYSDETECT,
#endif
    COMPONENT_COUNT,
};

/* Whether it is one of the native API's sources. */
static inline bool component_is_source(int component)
{
    return component >= COMPONENT_RAPL && component <= COMPONENT_CUDA;
}

enum operation {
    START,
    READ,
    ACCUMULATE,
    RESET,
    STOP
};

struct set_settings {
    int domain;
    int granularity;
    int attached_thread; /* or 0 */
    int attached_cpu;
    bool inherits;
    bool is_multiplexed;
};

struct set_member {
    int code;
    const struct tally_event *event;
    long long offset; /* written, or kept from older counters; if the set has_offsets */
    int threshold;
    struct profile *profile; /* for free(), or NULL */
    struct sde_member *sde;
};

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
    _Atomic uint64_t destroyed_at; /* by the number of sets that have been destroyed */
};

/* Makes a set that has been cleared a new one. */
void event_set_begin(struct event_set *set);

/* For a set with no members. */
void event_set_free_array(struct event_set *set);

/* For a set whose last call a jump has left. */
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

/* Claims a set in order to change it, which needs it stopped. */
int event_set_claim_stopped(struct claimed *claimed, int handle, enum claim_purpose purpose);

/* The same for a change that may replace its counters: reading goes on giving its last counts. */
int event_set_claim_keeping_counts(struct claimed *claimed, int handle, enum claim_purpose purpose);
int event_set_check_bound(const struct event_set *set);

/* Whether the set has counters, or can take a spare, with that event after its members. The caller
 * then adds it. The counters may have more events still, until event_set_complete(). */
bool event_set_has_counter_for(struct event_set *set, const struct tally_event *event);

/* Makes sure that the members can be counted together, with the settings that the set has now. */
int event_set_reopen(struct event_set *set);
int event_set_complete(struct event_set *set);

int event_set_change_settings(struct event_set *set, struct set_settings settings);

/* Opens new counters, whatever the set has. */
int event_set_open_anew(struct event_set *set);

void event_set_free_member(struct set_member *member);

/* The index of the member, or -1. */
int event_set_find(const struct event_set *set, int code);

/* Whether a new set of the event's component could count it. */
int event_set_try_event(const struct tally_event *event, int component);
