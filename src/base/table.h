/* A hash table from names to pointers. It only grows. The caller keeps the names alive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct table {
    struct table_entry *entries;
    size_t capacity;
    size_t count;
    bool ignores_case;
};

/* NULL if the name is not there. */
void *table_get(const struct table *table, const char *name);

/* Adds or replaces. False if memory ran out; the table is then as it was. */
bool table_put(struct table *table, const char *name, void *value);

void table_free(struct table *table);
