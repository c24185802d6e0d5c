/* What a Paje file declares before its first event, and the names that it gives. */
#pragma once

#include "trace/write/writer.h"

struct paje_names {
    struct labels labels;
    const struct label **tracks; /* by index */
    const struct label **task_kinds;
};

/* Writes the header, and makes `writing->state` a struct paje_names. */
void paje_begin(struct writing *writing, struct buffer *out);
void paje_end(struct writing *writing, struct buffer *out);

/* For text in quotes. Paje has no escapes, so a quote becomes an apostrophe. */
letter_escape paje_escape;
