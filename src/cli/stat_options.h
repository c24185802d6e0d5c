/* The command line of `tally stat`. */
#pragma once

#include <stdint.h>

#include <tally/tally.h>

enum stat_format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON
};

struct stat_options {
    char *events; /* for free(); NULL for the default list */
    struct tally_set_options set;
    char **command; /* or NULL */
    uint64_t interval_ns;
    unsigned runs;
    enum stat_format format;
    const char *output; /* or NULL, for stderr */
    bool wants_help;
};

/* Returns 0, or complains. */
int stat_parse_options(struct stat_options *options, int argc, char **argv);

extern const char STAT_HELP[];
