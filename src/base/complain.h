/* Messages of the commands. The libraries never print. */
#pragma once

#include "base/util.h"

/* Tally's own failures, apart from any status that a command is likely to have. */
enum {
    EXIT_TALLY_FAILED = 125
};

/* Prints "PROGRAM: MESSAGE" to stderr, and returns EXIT_TALLY_FAILED. */
int complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* Ends the program if memory has run out. */
void *must_have(void *allocation) __attribute__((returns_nonnull));
