/* The files that a conversion makes. Each is written under another name, and all take their places
 * only when all are complete. Devices and pipes are written directly. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

struct output {
    char *path;
    char *target;    /* what a rename replaces, or NULL */
    char *temporary; /* NULL unless it exists */
    bool exists;
    struct stat status;
    FILE *stream;
};

/* These log their errors. */

/* Like mkdir -p. */
bool make_folder(const char *folder);

/* Looks at the path, and changes nothing. A relative `name` is in `folder`, unless that is NULL. */
bool output_plan(struct output *output, const char *folder, const char *name);

/* Whether no output is an input, or another output. */
bool outputs_are_apart(const struct output *outputs, size_t count, char *const *inputs,
                       size_t input_count);

/* Until outputs_free(), a signal or exit() that ends the program removes the temporary files. */
bool outputs_open(struct output *outputs, size_t count);
bool output_write(struct output *output, const void *bytes, size_t size);
bool outputs_commit(struct output *outputs, size_t count);

/* Opens, writes and commits one output. */
bool output_write_whole(struct output *output, const void *bytes, size_t size);

/* Removes what was not committed. */
void outputs_free(struct output *outputs, size_t count);
