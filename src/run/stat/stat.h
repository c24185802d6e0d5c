/* Counts a workload, in as many runs and passes as it takes. */
#pragma once

#include "run/counters/counters.h"

struct stat_job {
    struct count_request request;
    char **command;          /* or NULL */
    const char *pinned_cpus; /* or NULL */
    unsigned runs;
    int rank;          /* -1 unless a launcher has started several */
    bool needs_stdout; /* tally itself prints there */

    /* Gets the counts of each interval. */
    void (*take_interval)(void *context, const struct results *interval, bool is_first);
    void *context;
};

struct stat_run;

/* Opens the counters. Returns 0, or logs an error. `*run` is for stat_finish() either way. */
int stat_prepare(struct stat_run **run, const struct stat_job *job);

/* Returns the exit status. `*results` is NULL if no run was whole. */
int stat_count(struct stat_run *run, const struct results **results);

bool stat_has_given_intervals(const struct stat_run *run);

/* It does not return if a signal has ended the command: that then ends tally too. */
void stat_finish(struct stat_run *run);
