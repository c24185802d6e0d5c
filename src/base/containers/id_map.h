/* A hash table from numbers to pointers. It only grows; storing NULL is as good as removing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_map_slot {
    uint64_t id;
    void *value;
};

struct id_map {
    struct id_map_slot *slots;
    size_t capacity;
    size_t used;
};

/* Spreads the bits of `id` over the whole word. It also folds several numbers into one id. */
static inline uint64_t id_mix(uint64_t seed, uint64_t id)
{
    uint64_t product = (seed ^ id) * 0x9e3779b97f4a7c15U;

    return product ^ product >> 32;
}

/* A slot is vacant while its id is 0. The id 0 itself has the slot past the others. */
static inline struct id_map_slot *id_map_locate(const struct id_map *map, uint64_t id)
{
    size_t mask = map->capacity - 1;
    size_t index = id_mix(0, id_mix(0, id)) & mask;

    if (id == 0)
        return &map->slots[map->capacity];
    while (map->slots[index].id != id && map->slots[index].id != 0)
        index = (index + 1) & mask;
    return &map->slots[index];
}

/* NULL if the id is not there. */
static inline void *id_map_get(const struct id_map *map, uint64_t id)
{
    return map->slots ? id_map_locate(map, id)->value : NULL;
}

void id_map_put(struct id_map *map, uint64_t id, void *value);
void id_map_free(struct id_map *map);
