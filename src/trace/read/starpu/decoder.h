/* Finds each record's layout, and hands it to its handler. */
#pragma once

#include "trace/read/starpu/rank.h"

struct decoder;

struct decoder *decoder_new(void);
void decoder_free(struct decoder *decoder);

/* Reads up to `limit` records. False if the file has no more. */
bool decoder_run(struct decoder *decoder, struct rank *rank, struct fxt_cursor *cursor,
                 size_t limit);

/* Fills the trace's counts of codes. */
void decoder_list_codes(const struct decoder *decoder, struct trace *trace);

/* Warns of the events that were not understood. */
void decoder_report(const struct decoder *decoder);
