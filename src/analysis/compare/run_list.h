/* The runs that paths stand for: each path is one run, or a folder of runs. */
#pragma once

#include <stdbool.h>

#include "base/containers/buffer.h"

/* How many runs a folder holds in folders of their own. 0 if it is a run itself, or no folder. */
size_t count_runs_in_folder(const char *path);

/* The same for a folder that has the files of a run too, and therefore stands for that run alone.
 */
size_t count_runs_beside_files(const char *path);

/* Adds to `paths` (char *) the runs in the folder, in their natural order, or else the path itself.
 * Logs an error and returns false if a run in the folder was begun but has no files. */
bool run_list_add(struct buffer *paths, const char *path);

/* Logs an error and returns false if a run is there twice, which would pass for a lack of noise. */
bool run_list_is_distinct(char *const *paths, size_t count);
