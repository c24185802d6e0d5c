/* Lists of event names, as people type them. */
#pragma once

/* Cuts the next name off the list, or gives NULL at its end. Commas and line breaks part names,
 * except between the slashes of "cpu/event=1,umask=2/". Spaces around a name do not matter. */
char *names_take(char **list);
