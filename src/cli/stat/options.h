/* The command line of `tally stat`. */
#pragma once

#include <stdint.h>

#include <tally/tally.h>

#include "cli/stat/groups.h"

enum stat_format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_PERF_CSV
};

enum division {
    UNDIVIDED,
    PER_SOCKET,
    PER_CORE,
    PER_THREAD
};

struct stat_options {
    char *events;  /* for free(), or NULL */
    char *metrics; /* likewise */
    char *details; /* likewise: the events of -d, which come after the others */
    struct groups groups;
    struct tally_set_options set;
    char **command; /* or NULL */
    uint64_t interval_ns;
    uint64_t delay_ns;
    unsigned runs;
    bool has_passes;
    enum division division;
    const char *pinned_cpus; /* or NULL */
    enum stat_format format;
    const char *separator; /* for FORMAT_PERF_CSV */
    const char *output;    /* or NULL, for stderr */
    bool wants_help;
    int rank; /* -1 unless a launcher has started several */
};

/* Returns 0, or logs an error. */
int stat_parse_options(struct stat_options *options, int argc, char **argv);

void stat_free_options(struct stat_options *options);

/* Whether each thread of the command is to be caught as it begins. */
static inline bool stat_follows_threads(const struct stat_options *options)
{
    return options->division == PER_THREAD && options->set.target == TALLY_TARGET_COMMANDS;
}

extern const char STAT_HELP[];
