/* What StarPU's Paje file declares before its first event, and the names that it gives. */
#pragma once

#include "trace/starpu/options.h"
#include "trace/starpu/records.h"
#include "trace/write/paje_format.h"

struct paje_names {
    struct labels labels;
    const struct label **tracks; /* by number */
    const struct label **tasks;  /* by the number of their kind */
    int64_t *depths;             /* of each track's stack of states, as far as it is written */
};

/* Writes the header, and makes `writing->state` a struct paje_names. */
void paje_begin(struct writing *writing, struct buffer *out);
void paje_end(struct writing *writing, struct buffer *out);
