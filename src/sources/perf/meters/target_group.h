/* A meter of a few events that the kernel schedules together, at one place: a thread, a CPU or a
 * cgroup on a CPU. On a hybrid CPU it is a group for each kind of core.
 *
 * Each descriptor is read by itself: the kernel refuses to read a group that a child has inherited
 * only in part. */
#pragma once

#include "os/perf/perf.h"
#include "sources/perf/spec.h"

struct target_group {
    size_t count;
    uint16_t terms[METER_COUNTERS_MAX];
    const struct perf_spec *specs[METER_COUNTERS_MAX];
    unsigned domain;
    uint64_t period; /* for a target group of one */
    bool inherits;
    bool inherits_to_threads_only;
    bool starts_on_exec;

    /* What opening has found so far */
    uint32_t opened;                                     /* a bit for each event */
    const struct core_kind *lacking[METER_COUNTERS_MAX]; /* a kind that refused the event */
    size_t failed;
};

/* For a target that has ended. The reason is recorded as for other errors. */
enum {
    TARGET_GONE = -1000
};

/* Puts a meter in front of `meters`, unless no event exists at that place. On failure `failed` is
 * the event at fault; TALLY_ECOUNTERS means that it does not fit beside those before it. */
int target_group_open(struct target_group *group, struct perf_place place, struct meter **meters);

/* After the last place: fails for an event that was opened at none. */
int target_group_check_complete(struct target_group *group);

/* Opens and runs it for an instant on the calling thread. Fails as target_group_open() does. */
int target_group_try(struct target_group *group);

void target_group_drop(struct target_group *group, size_t index);
