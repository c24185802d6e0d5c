/* What the subcommands share. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/command/log.h"

/* Each takes the arguments from its own name on, and returns the exit status. */
int stat_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int scaling_main(int argc, char **argv);
int list_main(int argc, char **argv);
int convert_main(int argc, char **argv);
int topology_main(int argc, char **argv);
int validate_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* For getopt_long()'s '?' and ':'. */
int log_option_error(int letter, char **argv);

enum {
    GO_ON = -1
};

/* For a subcommand that has no other options. Returns GO_ON, or the exit status. */
int take_json_option(bool *as_json, const char *help, int argc, char **argv);

/* For an option's value, which is a whole number from 1 up. Returns 0, or logs an error. */
int take_number(int *number, int letter);

int print_help(const char *text);

/* Closes an output, and returns 0 or logs what could not be written. */
int finish_output(FILE *out, const char *name);
