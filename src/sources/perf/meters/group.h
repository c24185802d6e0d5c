/* A group of perf events on one thread. The kernel schedules it, and one read() reads it, as a
 * whole. Callers see to the locking. */
#pragma once

#include "os/perf/perf.h"
#include "sources/perf/spec.h"

struct group_key {
    size_t count;
    unsigned domain;
    bool is_pinned; /* on the PMU ahead of other users, and never multiplexed */
    const struct tally_event *events[METER_COUNTERS_MAX];
};

struct group {
    struct claim claim;
    struct group_key key;
    struct perf_fd fds[METER_COUNTERS_MAX];
    counter_page *pages[METER_COUNTERS_MAX + 1]; /* all of them or none, up to a NULL */
    bool was_started;
    atomic_bool is_lost; /* the program has closed a descriptor */

    /* Only thread_counters.c uses these. */
    struct group *next;
    struct thread_meter *users;
    struct snapshot last; /* taken as the thread ended */
};

/* Opens it disabled. On failure *failed is the index of the event at fault; TALLY_ECOUNTERS means
 * that it opens alone, but not with those before it. */
int group_open(struct group **opened, const struct group_key *key, pid_t thread, size_t *failed);

/* Closes the descriptors. A forked child has no copy of the pages, and must not unmap them. */
void group_close(struct group *group, bool in_forked_child);

static inline bool group_is_hardware(const struct group *group)
{
    return spec_of(group->key.events[0])->is_core;
}

/* Looks at the leader alone. A read notices the loss of a member. */
bool group_is_intact(struct group *group);

/* Whether the key names the group's first events, or all of them. */
bool group_begins_with(const struct group *group, const struct group_key *key);

/* Maps the pages for reads in user space, where they work. Call it while the group is parked: for
 * an event that is on the PMU and has been read, the kernel fills the page with a wrong offset. */
void group_map_pages(struct group *group);

/* Disables the group unless a set holds it. */
void group_park(struct group *group);

/* Of an enabled group of the calling thread: whether it is being counted just now. */
bool group_is_on_pmu(const struct group *group);

/* claim_confirm(), unless the group is plainly counting. Drops the hold on failure. */
int group_confirm_hold(struct group *group);

int group_read(struct group *group, struct snapshot *snapshot, bool on_its_thread);
