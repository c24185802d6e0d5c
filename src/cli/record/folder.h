/* The folder of a recording, which only ever holds one run. */
#pragma once

#include "os/launcher.h"
#include "record/lane.h"

/* Makes this rank's file, with its header, and opens it. Returns 0, or complains. */
int folder_begin(struct recording *recording, const char *folder, const struct launch *launch,
                 char **command);

/* For a command that could not be run: the folder can be used again. */
void folder_withdraw(const char *folder, const char *path);
