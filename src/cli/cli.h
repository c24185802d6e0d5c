/* What the subcommands share. */
#pragma once

#include <stdio.h>

#include "base/util.h"

/* Tally's own failures, apart from any status that a command is likely to have. */
enum {
    EXIT_TALLY_FAILED = 125
};

/* Each takes the arguments from its own name on, and returns the exit status. */
int stat_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* Prints "tally: MESSAGE" to stderr, and returns EXIT_TALLY_FAILED. */
int complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* For getopt_long()'s '?' and ':'. */
int complain_of_option(int letter, char **argv);

/* Closes an output, and returns 0 or complains of what could not be written. */
int finish_output(FILE *out, const char *name);

/* Ends the program if memory has run out. */
void *must_have(void *allocation);
