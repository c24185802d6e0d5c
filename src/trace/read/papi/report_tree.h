/* The text of one of PAPI's reports, as a tree. It is JSON with strings for all values, except
 * that PAPI prints the names of regions as they are, so a JSON library may refuse it. The tree
 * points into the text, since a report may have millions of values. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/buffer.h"

/* Those inside a node follow it directly. */
struct papi_node {
    const char *key;  /* empty in an array */
    const char *text; /* NULL for an object or an array */
    uint32_t size;    /* in nodes, with this one */
    bool is_array;
};

struct papi_syntax_error {
    size_t line;
    const char *reason;
};

/* Changes `text`, and adds the root and all other nodes to the empty buffer. */
bool papi_tree_parse(struct buffer *nodes, char *text, struct papi_syntax_error *error);

/* These return NULL for NULL, and for a node of another kind. */
const struct papi_node *papi_member(const struct papi_node *object, const char *key);
const char *papi_text(const struct papi_node *node);

/* The members or items in the file's order. Start from NULL; NULL comes at the end. */
const struct papi_node *papi_next(const struct papi_node *parent, const struct papi_node *child);

#define PAPI_FOR_EACH(child, parent)                                                               \
    for (const struct papi_node *(child) = NULL; ((child) = papi_next(parent, child));)
