#include "trace/read/papi/report_tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"
#include "base/text/json.h"

/* A report has six levels. */
enum {
    DEPTH_MAX = 32
};

struct parser {
    char *at;
    struct buffer *nodes;
    struct papi_syntax_error *error;
};

static bool refuse(struct parser *parser, const char *reason)
{
    parser->error->reason = *parser->at ? reason : "it ends too early";
    return false;
}

static char peek(struct parser *parser)
{
    char *at = parser->at;

    for (; *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'; at++)
        parser->error->line += *at == '\n';
    parser->at = at;
    return *at;
}

static bool take(struct parser *parser, char wanted)
{
    if (peek(parser) != wanted)
        return false;
    parser->at++;
    return true;
}

/* Tally escapes names, and PAPI does not. A name that is not a valid JSON string is kept as it is.
 */
static bool unescape(struct parser *parser, char *text)
{
    if (json_load_library())
        return refuse(parser, "a name with a backslash needs jansson (libjansson.so.4)");

    char *quoted = must_format("[\"%s\"]", text);
    struct json *array = json_parse(quoted, &(struct json_error){ 0 });
    const char *plain = json_text(json_item(array, 0));

    if (plain)
        memcpy(text, plain, strlen(plain) + 1);
    json_destroy(array);
    free(quoted);
    return true;
}

static bool take_string(struct parser *parser, const char **text)
{
    bool has_backslash = false;

    if (!take(parser, '"'))
        return refuse(parser, "a string in quotes was expected");

    char *start = parser->at;
    char *end = start;
    for (; *end && *end != '"'; end++) {
        if (*end == '\\' && end[1]) {
            has_backslash = true;
            end++;
        }
    }
    if (!*end) {
        parser->at = end;
        return refuse(parser, NULL);
    }
    *end = '\0';
    *text = start;
    parser->at = end + 1;
    return !has_backslash || unescape(parser, start);
}

/* A number, true, false or null, which an editor of JSON may have put in. The byte before it has
 * been read, which makes room for a NUL after it. */
static bool take_word(struct parser *parser, const char **text)
{
    size_t length = strspn(parser->at, "0123456789+-.Eaeflnrstu");
    char *word = parser->at - 1;

    if (length == 0)
        return refuse(parser, "a value was expected");
    memmove(word, parser->at, length);
    word[length] = '\0';
    *text = word;
    parser->at += length;
    return true;
}

static bool take_value(struct parser *parser, const char *key, int depth);

static bool take_children(struct parser *parser, bool is_array, int depth)
{
    char closing = is_array ? ']' : '}';

    if (depth == DEPTH_MAX)
        return refuse(parser, "it is nested more than 32 deep");
    parser->at++;
    if (take(parser, closing))
        return true;
    do {
        const char *key = "";

        if (!is_array && !take_string(parser, &key))
            return false;
        if (!is_array && !take(parser, ':'))
            return refuse(parser, "':' was expected");
        if (!take_value(parser, key, depth + 1))
            return false;
    } while (take(parser, ','));
    return take(parser, closing) || refuse(parser, "',' or a closing bracket was expected");
}

static bool take_value(struct parser *parser, const char *key, int depth)
{
    size_t index = BUFFER_COUNT(parser->nodes, struct papi_node);
    char first = peek(parser);
    struct papi_node *node =
        BUFFER_ADD(parser->nodes, struct papi_node, key, .size = 1, .is_array = first == '[');

    if (first != '{' && first != '[')
        return (first == '"' ? take_string : take_word)(parser, &node->text);
    if (!take_children(parser, node->is_array, depth))
        return false;
    node = BUFFER_ITEMS(parser->nodes, struct papi_node) + index;
    node->size = (uint32_t)(BUFFER_COUNT(parser->nodes, struct papi_node) - index);
    return true;
}

bool papi_tree_parse(struct buffer *nodes, char *text, struct papi_syntax_error *error)
{
    struct parser parser = { text, nodes, error };

    error->line = 1;
    if (peek(&parser) != '{')
        return refuse(&parser, "'{' was expected");
    if (!take_value(&parser, "", 0))
        return false;
    return !peek(&parser) || refuse(&parser, "there is more after the report's end");
}

const struct papi_node *papi_next(const struct papi_node *parent, const struct papi_node *child)
{
    if (!parent)
        return NULL;

    const struct papi_node *next = child ? child + child->size : parent + 1;
    return next < parent + parent->size ? next : NULL;
}

const struct papi_node *papi_member(const struct papi_node *object, const char *key)
{
    PAPI_FOR_EACH (member, object)
        if (*member->key == *key && strcmp(member->key, key) == 0)
            return member;
    return NULL;
}

const char *papi_text(const struct papi_node *node)
{
    return node ? node->text : NULL;
}
