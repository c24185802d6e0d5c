/* The part of a document's JSON that the page has too. */
#pragma once

#include "analysis/table/document.h"
#include "base/text/json_writer.h"

/* The members "findings" and "notes". */
void report_put_sentences(struct json_writer *json, const struct document *document);
