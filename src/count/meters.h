/* Opens, stops and closes the meters of a set. */
#pragma once

#include "count/set.h"

/* For a set that has none. */
int set_open_meters(struct tally_set *set);

/* The same for a stopped set whose descriptors the program has closed. Any thread may call it. */
int set_reopen_meters(struct tally_set *set);

/* The first also ends overflow, and marks the set as stopped. */
void set_stop_meters(struct tally_set *set);
void set_stop_started_meters(struct tally_set *set);

void set_close_meters(struct tally_set *set, bool in_forked_child);

/* Forgets what the sources have said of each term. */
void set_reset_terms(struct tally_set *set);
