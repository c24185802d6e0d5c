/* Finds an MPI launcher inside the recorded command. Its ranks are known by their regions, so the
 * launcher's name is the only sign of those that have none. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool is_launcher_name(const char *name);

/* Whether the process is a launcher, or one of its nearer descendants is. */
bool runs_launcher(pid_t process);
