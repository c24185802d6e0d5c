/* Finds the kernel's list of tracepoints. */
#pragma once

/* Returns a descriptor of the folder with one folder per subsystem, or a negative errno value:
 * -ENOENT if tracefs is not mounted, -EACCES if it is closed to this user. */
int tracefs_open_events(void);
