/* The type "detail": every call, as the files have them. */
#pragma once

#include "compat/papi_tools/hl_writer/printer.h"
#include "trace/read/papi/report_tree.h"

/* One rank's. */
void detail_print(struct json_writer *json, const struct papi_node *threads, bool is_derived);

/* Whether a member of a call is a number that was measured, and not its name or its parent. */
bool detail_is_measure(const char *key);
