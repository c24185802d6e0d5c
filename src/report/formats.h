/* The ways to print a document. docs/report.md describes them. Errors are the stream's. */
#pragma once

#include "analysis/table/document.h"

struct print_options {
    struct table *only; /* that table alone and whole; may be NULL */
    bool shows_all;     /* every table, whole */
    bool shares_stderr; /* the reader sees stderr too, so what is there is not repeated */
};

void report_print_text(FILE *out, struct document *document, const struct print_options *options);
void report_print_csv(FILE *out, struct document *document, const struct print_options *options);
void report_print_json(FILE *out, struct document *document, const struct print_options *options);
void report_print_page(FILE *out, struct document *document);
