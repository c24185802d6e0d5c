/* What `tally stat` waits for: a command that it runs, a process, or just Ctrl-C. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "cli/stat/tracer.h"

struct workload {
    const struct tracer *tracer; /* or NULL */
    const char *settings[7];     /* "NAME=VALUE" for the command's environment, up to a NULL */
    pid_t child;                 /* or 0 */
    pid_t watched;               /* or 0 */
    int exit_status;
    bool was_interrupted;
    uint64_t cpu_ns; /* of the command and all that it waited for */
};

/* Once, before any set is opened. Commands get back the state that this changes. They run on
 * `pinned_cpus`, unless that is NULL. Returns 0, or complains. */
int workload_prepare(const char *pinned_cpus);

/* Returns 0, or complains and returns the exit status for a command that cannot be run. */
int workload_launch(struct workload *workload, char **command);

/* Waits for the end, or until CLOCK_MONOTONIC reaches the deadline. True at the end. */
bool workload_wait(struct workload *workload, uint64_t deadline_ns);
