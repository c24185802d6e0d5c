/* The options that tally report, diff and scaling share. */
#pragma once

#include <getopt.h>

#include "analysis/run.h"
#include "report/formats.h"

struct report_options {
    /* NULL for text. */
    void (*print)(FILE *out, struct document *document, const struct print_options *options);
    const char *table; /* may be NULL */
    bool shows_all;
    struct window window;
};

enum {
    OPTION_JSON = 256,
    OPTION_CSV,
    OPTION_TABLE,
    OPTION_ALL,
    OPTION_FROM,
    OPTION_UNTIL,
    FIRST_OWN_OPTION
};

/* clang-format off */
#define REPORT_OPTIONS \
    { "json", no_argument, NULL, OPTION_JSON }, \
    { "csv", no_argument, NULL, OPTION_CSV }, \
    { "table", required_argument, NULL, OPTION_TABLE }, \
    { "all", no_argument, NULL, OPTION_ALL }, \
    { "from", required_argument, NULL, OPTION_FROM }, \
    { "until", required_argument, NULL, OPTION_UNTIL }, \
    { "help", no_argument, NULL, 'h' }

#define REPORT_OPTIONS_HELP \
    "      --from TIME           leave out what is earlier; in ms, or as in 2.5s\n" \
    "      --until TIME          leave out what is later\n" \
    "      --table TABLE         show one table whole\n" \
    "      --all                 show every table whole\n" \
    "      --json                print every table for programs\n" \
    "      --csv                 print the main table for programs, or that of --table\n"
/* clang-format on */

/* For any letter that the subcommand has not taken. Returns GO_ON, or the exit status. */
int take_report_option(struct report_options *options, int letter, char **argv, const char *help);

/* To standard output. Returns 0, or logs an error. */
int print_document(struct document *document, const struct report_options *options);
