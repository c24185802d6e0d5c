/* Caches text by the entry that it was made for. A few dozen changes of state make up most of a
 * trace, and differ in their times alone. */
#pragma once

#include "base/containers/id_map.h"
#include "trace/starpu/timeline.h"

enum {
    TEXT_CACHE_LENGTH = 256,
    TEXT_CACHE_TEXT_MAX = 80
};

struct text_cache {
    uint64_t keys[TEXT_CACHE_LENGTH]; /* 0 for none */
    uint8_t lengths[TEXT_CACHE_LENGTH];
    char texts[TEXT_CACHE_LENGTH][TEXT_CACHE_TEXT_MAX];
};

static inline void text_cache_init(struct text_cache *cache)
{
    memset(cache->keys, 0, sizeof cache->keys);
}

/* All of an entry but its time. It is never 0, since the entry has its size. */
static inline uint64_t text_cache_key(const struct entry *entry)
{
    uint64_t key;

    _Static_assert(sizeof *entry == sizeof entry->time_ns + sizeof key, "the key is the rest");
    memcpy(&key, (const char *)entry + sizeof entry->time_ns, sizeof key);
    return key;
}

static inline size_t text_cache_slot(uint64_t key)
{
    return id_mix(0, key) >> 56;
}

/* Puts the cached text for such an entry. False if there is none. */
static ALWAYS_INLINE bool text_cache_put(const struct text_cache *cache, const struct entry *entry,
                                         struct buffer *out)
{
    uint64_t key = text_cache_key(entry);
    size_t slot = text_cache_slot(key);
    size_t length = out->length;

    if (unlikely(cache->keys[slot] != key))
        return false;
    memcpy(buffer_reserve(out, TEXT_CACHE_TEXT_MAX), cache->texts[slot], TEXT_CACHE_TEXT_MAX);
    out->length = length + cache->lengths[slot];
    return true;
}

/* Caches what was put since the buffer had the length `begin`. */
static inline void text_cache_store(struct text_cache *cache, const struct entry *entry,
                                    const struct buffer *out, size_t begin)
{
    uint64_t key = text_cache_key(entry);
    size_t slot = text_cache_slot(key);
    size_t length = out->length - begin;

    if (length > TEXT_CACHE_TEXT_MAX)
        return;
    cache->keys[slot] = key;
    cache->lengths[slot] = (uint8_t)length;
    memcpy(cache->texts[slot], out->bytes + begin, length);
}
