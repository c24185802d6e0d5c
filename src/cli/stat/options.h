/* The command line of `tally stat`. */
#pragma once

#include "run/stat/stat.h"

enum stat_format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_PERF_CSV
};

struct stat_options {
    struct stat_job job;
    enum stat_format format;
    const char *separator; /* for FORMAT_PERF_CSV */
    const char *output;    /* or NULL, for stderr */
    bool wants_help;
};

/* Returns 0, or logs an error. */
int stat_parse_options(struct stat_options *options, int argc, char **argv);

extern const char STAT_HELP[];
