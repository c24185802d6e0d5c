/* The inside of a set. A window's counts are the differences between two snapshots of its meters.
 */
#pragma once

#include "base/error.h"
#include "sources/source.h"

enum {
    SET_TERMS_MAX = 4096
};

struct part {
    struct snapshot begin;
    struct snapshot end;
    struct meter *meter;
    volatile bool is_started; /* also in a stopped set, if a jump has left a start or a stop */
};

/* One of the events that the caller asked for. */
struct member {
    const struct tally_event *event;
    uint16_t *terms; /* one for each term of a derived event, else one */
    size_t term_count;
    int64_t highest_estimate;
    const char *loss; /* why the last reading had no value, or NULL */
};

/* A term's count over a window, summed over its meters. */
struct total {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t covered_ns; /* the part of enabled_ns that `count` stands for */
    bool is_estimate;
    bool is_gauge;
    bool has_failed;
    const char *loss; /* may say why it has failed */
};

enum set_life {
    SET_FREE,
    SET_OPEN,
    SET_NEEDS_METERS,
    SET_HAS_LOST_METERS /* and could not open new ones */
};

struct tally_set {
    /* GATE_STOPPED, and for the one thread that may take the fast path, its token. */
    _Atomic uintptr_t gate;
    struct direct_access access;
    struct part first_part;        /* `parts` points here if there is just one */
    volatile bool has_last_window; /* it matters only while the set is stopped */

    struct {
        enum set_life life;
        bool is_plain; /* one meter, whose counters are the events, in order */
        bool reads_in_user_space;
        bool has_been_open;
        bool misses_descendants; /* those that are older than its counters */
        pid_t opener;            /* the thread */
        volatile unsigned windows_begun;

        struct tally_set_options options; /* with copies of its strings */
        struct member *members;
        size_t member_count;
        struct term *terms;
        size_t term_count;
        struct total *totals; /* for a set whose totals are too many for the stack */
        struct meter *meters;
        struct part *parts;
        size_t part_count;
        struct overflow *overflow; /* or NULL */

        /* Overflow has paused the counters for long, or the kernel may have throttled them. The
         * kernel reports neither as lost time. Any thread may read this. */
        atomic_bool may_have_missed;
    } body;

    /* Only the pool changes these. */
    struct tally_set *next;
    struct tally_set **link;
    uint64_t closed_at; /* by the number of sets closed so far; 0 while it is open */
};

/* An event with no terms is its own term. If it is a preset that this CPU lacks, that one fails. */
static inline size_t count_needed_terms(const struct tally_event *event)
{
    return event->term_count ? event->term_count : 1;
}

static inline const struct tally_event *needed_term(const struct tally_event *event, size_t index)
{
    return event->term_count ? event->terms[index] : event;
}

/* 0 if the handle is an open set. `call` is for the message. */
int set_check(const struct tally_set *set, const char *call);

static inline bool set_is_running(const struct tally_set *set)
{
    return !(set->gate & GATE_STOPPED);
}

static inline int set_fail_too_large(void)
{
    return fail(TALLY_EINVAL, "cannot open a set of more than %d events", SET_TERMS_MAX);
}

/* Puts the name of the event that needs this term in front of the recorded reason. */
void set_name_error(const struct tally_set *set, size_t term, const char *verb);
