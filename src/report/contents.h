/* What a report says. The texts of the summary must outlive the document. */
#pragma once

#include "report/totals.h"

/* `input` is what the user named. */
void describe_run(struct document *document, const struct totals *totals, const char *input);

/* Its parts. */
void describe_regions(struct document *document, const struct totals *totals);
void describe_samples(struct document *document, const struct totals *totals);
void describe_tasks(struct document *document, const struct totals *totals);

/* Such as "4 ranks, 2.51 s". */
const char *describe_extent(struct document *document, const struct totals *totals);

#define SAY(document, list, ...)                                                                   \
    BUFFER_ADD(&(document)->list, const char *, DOCUMENT_TEXT(document, __VA_ARGS__))

static inline struct heading heading(const char *key, const char *title)
{
    return (struct heading){ key, title };
}
