/* Reads files of derived events. docs/papi.md has the format. */
#pragma once

#include <stdbool.h>

/* Takes every good line. With `warns`, prints a line for each bad one; else returns the first's
 * error, whose sentence has the file and line. */
int user_events_load(const char *path, bool warns);
void user_events_load_from_environment(void);
