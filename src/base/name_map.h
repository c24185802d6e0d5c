/* A hash table from names to pointers. It only grows. The caller keeps the names alive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct name_map {
    struct name_map_entry *entries;
    size_t capacity;
    size_t count;
    bool ignores_case;
};

/* NULL if the name is not there. */
void *name_map_get(const struct name_map *map, const char *name);

/* Adds or replaces. False if memory ran out; the table is then as it was. */
bool name_map_put(struct name_map *map, const char *name, void *value);

void name_map_free(struct name_map *map);
