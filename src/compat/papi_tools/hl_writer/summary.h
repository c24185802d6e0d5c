/* The type "summary": for each name, the sum and the spread over all calls, threads and ranks. */
#pragma once

#include "base/containers/buffer.h"
#include "base/name_map.h"
#include "compat/papi_tools/hl_writer/printer.h"
#include "trace/read/papi/report_tree.h"

/* All zero at first. */
struct summary {
    struct name_map by_name;
    struct buffer regions; /* struct region_summary *, by their first call */
    size_t rank_count, thread_count;
};

/* One rank's file. */
void summary_add(struct summary *summary, const struct papi_node *root);

void summary_print(struct json_writer *json, struct summary *summary, bool is_derived);
void summary_free(struct summary *summary);
