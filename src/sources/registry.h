/* The list of all sources. */
#pragma once

#include "sources/source.h"

enum {
    SOURCE_NAMES_MAX = 400
};

/* Up to a NULL. */
extern const struct source *const all_sources[];

/* Writes the names of the sources and families that users can list, with commas between them. */
const char *registry_join_names(char names[SOURCE_NAMES_MAX]);

/* Whether some source takes the PREFIX of a name PREFIX:::REST. */
bool registry_knows_prefix(const char *prefix);
