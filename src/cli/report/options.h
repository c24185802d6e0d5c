/* What tally report and tally diff share. */
#pragma once

#include <getopt.h>

#include "report/formats.h"

struct printing {
    enum {
        AS_SCREEN,
        AS_JSON,
        AS_CSV
    } format;
    const char *table; /* or NULL */
    bool shows_all;
};

enum {
    OPTION_JSON = 256,
    OPTION_CSV,
    OPTION_TABLE,
    OPTION_ALL,
    FIRST_OWN_OPTION
};

/* clang-format off */
#define PRINTING_OPTIONS \
    { "json", no_argument, NULL, OPTION_JSON }, \
    { "csv", no_argument, NULL, OPTION_CSV }, \
    { "table", required_argument, NULL, OPTION_TABLE }, \
    { "all", no_argument, NULL, OPTION_ALL }, \
    { "help", no_argument, NULL, 'h' }
/* clang-format on */

/* For any letter that the subcommand has not taken. Returns GO_ON, or the exit status. */
int take_printing_option(struct printing *printing, int letter, char **argv, const char *help);

/* To standard output. Returns 0, or logs an error. */
int print_document(const struct document *document, const struct printing *printing);
