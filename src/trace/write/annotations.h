/* A slice's arguments and flags as one list of named numbers, for the formats that have those. */
#pragma once

#include "trace/model/trace.h"

struct annotation {
    uint32_t number;
    int64_t count; /* its value is this times annotation_scale() */
};

/* Replaces what `annotations` has. */
void annotations_of(const struct slice *slice, struct buffer *annotations);

uint32_t annotation_count(const struct trace *trace);
const char *annotation_name(const struct trace *trace, uint32_t number);
double annotation_scale(const struct trace *trace, uint32_t number);
