/* Finds out what is not counted, before the run and after it. */
#pragma once

#include "run/counters/counters.h"

/* Tells of events that were asked for in vain now, and not after a long run. Returns 0, with the
 * first pass open, or the exit status. */
int open_and_check(struct counters *counters);

/* Returns 0, or logs an error for an event that -D cannot delay. */
int check_delay(const struct count_plan *plan, const struct count_request *request);

/* The kernel stops counting a program that gains privileges, and gives no sign of it. `cpu_ns` is
 * what the command has really used. */
void check_coverage(struct counters *counters, uint64_t cpu_ns);

/* These make estimates of the present pass's counts, and say why. */

/* For children that outlive the command, and whose further work is missing. */
void mark_left_children(struct counters *counters);
void mark_pass(struct counters *counters, const char *note, bool has_failed);

/* Takes the values of the passes that have failed away. */
void drop_failed_passes(struct counters *counters);

/* Gives a note to the estimates that -D has caused. */
void explain_delayed_estimates(struct counters *counters);
