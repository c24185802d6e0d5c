/* The totals of one of StarPU's traces, as starpu_fxt_stats prints them. */
#pragma once

#include "trace/convert/convert.h"

/* Says on stderr whatever is wrong or odd. */
enum load_result stats_write(char *input_path, const char *output_path);
