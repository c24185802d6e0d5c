/* JSON, through jansson, which is opened when it is first needed. */
#pragma once

#include <stddef.h>

struct json;
struct json_place;

struct json_error {
    int line, column, position;
    char source[80];
    char text[160];
};

/* NULL, or why jansson is not there. One thread at a time. */
const char *json_load_library(void);

/* NULL for what is no JSON. */
struct json *json_parse(const char *text, struct json_error *error);
void json_destroy(struct json *root);

/* These give NULL or 0 for NULL, and for a value of another type. */
struct json *json_member(const struct json *object, const char *key);
struct json *json_item(const struct json *array, size_t index);
size_t json_length(const struct json *array);
const char *json_text(const struct json *string);

/* A place among an object's members, in the file's order. Start from NULL; NULL comes at the end.
 */
struct json_place *json_next(struct json *object, struct json_place *place);
const char *json_key_at(struct json_place *place);
struct json *json_value_at(struct json_place *place);
