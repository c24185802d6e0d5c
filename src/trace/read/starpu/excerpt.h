/* Cuts what one rank gives to StarPU's own writers down to the trace's window. The states and
 * values that hold when the window begins are restated there. */
#pragma once

#include "trace/starpu/records.h"

struct excerpt {
    const struct trace *trace;
    int64_t from_ns, until_ns;

    struct arena arena;
    struct id_map held_by_subject;
    struct buffer held; /* struct held *, by first sight */

    /* Whether a task belongs is known only when its rank ends. */
    struct buffer waiting_graph;
    struct id_map kept_jobs;
};

void excerpt_init(struct excerpt *excerpt, const struct trace *trace);
void excerpt_cut(struct excerpt *excerpt, struct batch *batch);
void excerpt_free(struct excerpt *excerpt);
