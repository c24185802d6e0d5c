/* JSON files, through jansson, which is opened when it is first needed. The caller holds LOCK_PFM.
 */
#pragma once

#include <stddef.h>

struct json;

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

/* These give NULL or 0 for NULL, and for a value of another type. */
struct json *json_member(const struct json *object, const char *key);
struct json *json_item(const struct json *array, size_t index);
size_t json_length(const struct json *array);
const char *json_text(const struct json *string);

/* Reads a whole file, without its byte-order mark. The text is for free(). */
int read_text_file(char **text, const char *path);
