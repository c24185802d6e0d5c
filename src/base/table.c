#include "base/table.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    FIRST_CAPACITY = 32
};

struct table_entry {
    const char *name;
    void *value;
};

/* FNV-1a, with the bit that tells letter cases apart set. */
static size_t hash(const char *name)
{
    uint32_t sum = 2166136261U;

    for (; *name; name++)
        sum = (sum ^ ((unsigned char)*name | 0x20U)) * 16777619U;
    return sum;
}

/* The entry with this name, or the empty one where it belongs. */
static struct table_entry *locate(const struct table *table, const char *name)
{
    size_t mask = table->capacity - 1;

    for (size_t i = hash(name) & mask;; i = (i + 1) & mask) {
        struct table_entry *entry = &table->entries[i];

        if (!entry->name)
            return entry;
        if (table->ignores_case ? text_same(entry->name, name) : strcmp(entry->name, name) == 0)
            return entry;
    }
}

static bool grow(struct table *table)
{
    struct table larger = *table;

    larger.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].name)
            *locate(&larger, table->entries[i].name) = table->entries[i];
    free(table->entries);
    *table = larger;
    return true;
}

void *table_get(const struct table *table, const char *name)
{
    return table->count ? locate(table, name)->value : NULL;
}

bool table_put(struct table *table, const char *name, void *value)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return false;

    struct table_entry *entry = locate(table, name);
    table->count += !entry->name;
    *entry = (struct table_entry){ name, value };
    return true;
}

void table_free(struct table *table)
{
    free(table->entries);
    *table = (struct table){ .ignores_case = table->ignores_case };
}
