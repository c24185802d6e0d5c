/* A vendor's JSON file. The caller holds LOCK_PFM. */
#pragma once

#include "base/text/json.h"

struct json_file {
    const char *path;
    char *text;
    struct json *root;
};

/* Returns 0, or an error whose reason has the path and the line. */
int json_file_read(struct json_file *file, const char *path);
void json_file_free(struct json_file *file);

/* The line on which this string first stands, or 1. */
int json_file_line_of(const struct json_file *file, const char *string);

/* Reads a whole file, without its byte-order mark. The text is for free(). */
int read_text_file(char **text, const char *path);
