/* The sentence behind tally_last_error(). */
#pragma once

#include <tally/tally.h>

#include "base/util.h"

enum {
    ERROR_TEXT_MAX = 640
};

/* Users' text is quoted with this, so that a huge name cannot push the reason out. */
#define NAME_FORMAT "%.100s"

/* The arguments may include tally_last_error() itself, to put context around it. */
void error_set(const char *format, ...) PRINTF_LIKE(1, 2);

/* Records the sentence, and yields `code`. */
#define fail(code, ...) (error_set(__VA_ARGS__), (code))
#define fail_no_memory() fail(TALLY_ENOMEM, "out of memory")

/* Records "`what`: reason" for an errno value, and returns the matching code. */
int fail_errno(int error, const char *what);
