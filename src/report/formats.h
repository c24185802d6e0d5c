/* The ways to print a report. docs/report.md describes them. */
#pragma once

#include "analysis/summary.h"
#include "report/sheet.h"

/* With `only`, that table alone and whole. */
void print_screen(FILE *out, const struct document *document, const struct sheet *only,
                  bool shows_all);

void print_document_json(FILE *out, const struct document *document);
void print_sheet_csv(FILE *out, const struct sheet *sheet);

/* A comma, and a member whose value is an array of those strings. */
void print_json_texts(FILE *out, const char *key, const struct buffer *texts);

void print_page(FILE *out, const struct document *document, const struct summary *summary);

/* What the marks before numbers mean, or NULL if there are none. */
const char *explain_marks(const struct document *document);
