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
    struct buffer names;               /* likewise: the files and folders as they were given */
};

/* A folder stands for the files of a run in it. Logs an error, such as a mix of formats. */
bool inputs_add(struct inputs *inputs, const char *path);
void inputs_free(struct inputs *inputs);

/* The paths of the entries that are not hidden, in their natural order. Free them with
 * paths_free(). */
struct buffer paths_in_folder(const char *folder);

/* Frees the strings too. */
void paths_free(struct buffer *paths);

/* Whether inputs_add() would find files in the folder. Prints nothing. */
bool inputs_folder_has_run(const char *folder);

/* The same, but not counting subfolders, such as papi_hl_output or those of hosts. */
bool inputs_folder_has_files(const char *folder);

/* NULL if there is none. */
const struct input_format *input_format_of_key(const char *key);

/* Notes in the trace what follows from its format. */
void input_format_describe(const struct input_format *format, struct trace *trace);

bool is_recording_name(const char *name);
