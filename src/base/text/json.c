#include "base/text/json.h"

#include "base/guest/loader.h"
#include "base/util.h"

#define JANSSON_CALLS(CALL)                                                                        \
    CALL(struct json *, parse, json_loads, const char *, size_t, struct json_error *)              \
    CALL(void, destroy, json_delete, struct json *)                                                \
    CALL(struct json *, member, json_object_get, const struct json *, const char *)                \
    CALL(struct json *, item, json_array_get, const struct json *, size_t)                         \
    CALL(size_t, length, json_array_size, const struct json *)                                     \
    CALL(const char *, text, json_string_value, const struct json *)                               \
    CALL(struct json_place *, first, json_object_iter, struct json *)                              \
    CALL(struct json_place *, next, json_object_iter_next, struct json *, struct json_place *)     \
    CALL(const char *, key_at, json_object_iter_key, struct json_place *)                          \
    CALL(struct json *, value_at, json_object_iter_value, struct json_place *)

static struct {
    JANSSON_CALLS(LIBRARY_MEMBER)
} jansson;

static const struct library_function functions[] = {
#define CALL(result, member, symbol, ...) { #symbol, &jansson.member },
    JANSSON_CALLS(CALL)
#undef CALL
};

static struct library library = { "libjansson.so.4", functions, LENGTH(functions) };

const char *json_load_library(void)
{
    return library_load(&library) ? NULL : library.reason;
}

struct json *json_parse(const char *text, struct json_error *error)
{
    return jansson.parse(text, 0, error);
}

void json_destroy(struct json *root)
{
    if (root)
        jansson.destroy(root);
}

struct json *json_member(const struct json *object, const char *key)
{
    return jansson.member(object, key);
}

struct json *json_item(const struct json *array, size_t index)
{
    return jansson.item(array, index);
}

size_t json_length(const struct json *array)
{
    return jansson.length(array);
}

const char *json_text(const struct json *string)
{
    return jansson.text(string);
}

struct json_place *json_next(struct json *object, struct json_place *place)
{
    return place ? jansson.next(object, place) : jansson.first(object);
}

const char *json_key_at(struct json_place *place)
{
    return jansson.key_at(place);
}

struct json *json_value_at(struct json_place *place)
{
    return jansson.value_at(place);
}
