/* The data from which the page draws its charts over time. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "base/text/json_writer.h"

/* Members of the page's data. */
void page_put_timeline(struct json_writer *json, struct timeline *timeline);
