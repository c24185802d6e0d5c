/* Passes on only what lies between two times. The states and values that hold at the first are
 * restated there, and those that hold at the second last until then. */
#pragma once

#include "trace/model/trace.h"

struct excerpt {
    struct batch_source source;
    struct batch_source *whole; /* NULL when it has no more */
    const struct trace *trace;
    int64_t from_ns, until_ns;

    struct arena arena;
    struct id_map held_by_subject;
    struct buffer held; /* struct held *, by first sight */

    /* Whether a task belongs is known only when its rank ends. */
    struct buffer waiting_graph;
    struct id_map kept_jobs;
};

void excerpt_init(struct excerpt *excerpt, struct batch_source *whole, const struct trace *trace,
                  int64_t from_ns, int64_t until_ns);
void excerpt_free(struct excerpt *excerpt);
