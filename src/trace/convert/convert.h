/* From a run's trace files to the files that people look at. */
#pragma once

#include "trace/read/inputs.h"
#include "trace/write/writer.h"

struct conversion {
    struct inputs inputs;
    const char *folder;    /* NULL for the current one; it is made if need be */
    const char *paje_name; /* NULL for the usual one */
    bool wants[WRITER_COUNT];
    int64_t from_ns, until_ns;
    size_t thread_count;
    struct starpu_options reading;
    struct style_options style;
};

enum conversion_result {
    CONVERTED,
    CONVERTED_IN_PART, /* an input is damaged; the outputs are valid */
    NOT_CONVERTED      /* earlier outputs are as they were */
};

/* The usual outputs, the whole run, and all CPUs. */
struct conversion conversion_defaults(void);

/* Says on stderr whatever is wrong or odd. */
enum conversion_result convert(const struct conversion *conversion);
