/* The script that plots tasks' lengths against the sizes of their data. */
#pragma once

#include <stdbool.h>

#include "base/containers/buffer.h"

/* The data files are in `folder`. */
void gnuplot_begin(struct buffer *out, const char *folder);
void gnuplot_add_series(struct buffer *out, bool is_first, const char *folder,
                        const char *file_name, const char *title);
void gnuplot_end(struct buffer *out);
