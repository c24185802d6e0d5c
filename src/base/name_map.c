#include "base/name_map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"

enum {
    FIRST_CAPACITY = 32
};

struct name_map_entry {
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
static struct name_map_entry *locate(const struct name_map *map, const char *name)
{
    size_t mask = map->capacity - 1;

    for (size_t i = hash(name) & mask;; i = (i + 1) & mask) {
        struct name_map_entry *entry = &map->entries[i];

        if (!entry->name)
            return entry;
        if (map->ignores_case ? text_same(entry->name, name) : strcmp(entry->name, name) == 0)
            return entry;
    }
}

static bool grow(struct name_map *map)
{
    struct name_map larger = *map;

    larger.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].name)
            *locate(&larger, map->entries[i].name) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

void *name_map_get(const struct name_map *map, const char *name)
{
    return map->count ? locate(map, name)->value : NULL;
}

bool name_map_put(struct name_map *map, const char *name, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;

    struct name_map_entry *entry = locate(map, name);
    map->count += !entry->name;
    *entry = (struct name_map_entry){ name, value };
    return true;
}

void name_map_free(struct name_map *map)
{
    free(map->entries);
    *map = (struct name_map){ .ignores_case = map->ignores_case };
}
