/* The files of one run, and the reader for their kind. */
#pragma once

#include "trace/read/reader.h"

struct inputs {
    enum origin origin;
    struct buffer paths; /* char *, each to be freed */
};

/* A folder stands for the files of a run in it. Logs an error on failure, or for a mix of kinds. */
bool inputs_add(struct inputs *inputs, const char *path);
void inputs_free(struct inputs *inputs);

/* Logs an error and gives NULL unless the files are one run. */
struct reader *inputs_open(const struct inputs *inputs, struct reading_request request);

bool is_recording_name(const char *name);
