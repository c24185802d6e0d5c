/* The files of one run, and the reader for their format. */
#pragma once

#include "trace/read/reader.h"

/* Each is NAME_format, in the folder of that name. The first that recognises a file reads it,
 * and the last gets any other. */
#define INPUT_FORMATS(EACH)                                                                        \
    EACH(recording)                                                                                \
    EACH(papi)                                                                                     \
    EACH(starpu)

#define DECLARE_FORMAT(name) extern const struct input_format name##_format;
INPUT_FORMATS(DECLARE_FORMAT)
#undef DECLARE_FORMAT

/* Start from zeros. */
struct inputs {
    const struct input_format *format; /* NULL until there is a file */
    struct buffer paths;               /* char *, each to be freed */
};

/* A folder stands for the files of a run in it. Logs an error, such as a mix of formats. */
bool inputs_add(struct inputs *inputs, const char *path);
void inputs_free(struct inputs *inputs);

/* Whether inputs_add() would find files in the folder. Prints nothing. */
bool inputs_folder_has_run(const char *folder);

/* The same, but not counting a subfolder such as papi_hl_output. */
bool inputs_folder_has_files(const char *folder);

/* Logs the error and returns NULL unless the files are one run. */
struct reader *inputs_open(const struct inputs *inputs, struct reading_request request);

bool is_recording_name(const char *name);
