/* Making folders. */
#pragma once

#include <stdbool.h>

/* Like mkdir -p. A failure leaves errno set, and `path` cut to the folder that was refused. */
bool make_folders(char *path);
