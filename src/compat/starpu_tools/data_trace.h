/* The files of starpu_fxt_data_trace: one for each codelet, their list, and a script to plot them.
 */
#pragma once

#include "trace/convert/convert.h"

#define DATA_TRACE_SCRIPT "data_trace.gp"

struct data_trace_request {
    char *input_path;
    const char *folder;   /* it is made if need be */
    char *const *plotted; /* names of codelets; none stands for all */
    size_t plotted_count;
};

/* Says on stderr whatever is wrong or odd. */
enum load_result data_trace_write(const struct data_trace_request *request);
