/* Remembers text by the entry that it was made for. A few dozen changes of state make up most of a
 * trace, and differ in their times alone. */
#pragma once

#include "base/containers/id_map.h"
#include "trace/model/timeline.h"

enum {
    MEMO_LENGTH = 256,
    MEMO_TEXT_MAX = 80
};

struct memo {
    uint64_t keys[MEMO_LENGTH]; /* 0 for none */
    uint8_t lengths[MEMO_LENGTH];
    char texts[MEMO_LENGTH][MEMO_TEXT_MAX];
};

static inline void memo_init(struct memo *memo)
{
    memset(memo->keys, 0, sizeof memo->keys);
}

/* All of an entry but its time. Only the beginning of the root would give 0. */
static inline uint64_t memo_key(const struct entry *entry)
{
    uint64_t key;

    _Static_assert(sizeof *entry == sizeof entry->time_ns + sizeof key, "the key is the rest");
    memcpy(&key, (const char *)entry + sizeof entry->time_ns, sizeof key);
    return key;
}

static inline size_t memo_slot(uint64_t key)
{
    return id_mix(0, key) >> 56;
}

/* Puts what is remembered for such an entry, if anything is. */
static ALWAYS_INLINE bool memo_recall(const struct memo *memo, const struct entry *entry,
                                      struct buffer *out)
{
    uint64_t key = memo_key(entry);
    size_t slot = memo_slot(key);
    size_t length = out->length;

    if (unlikely(memo->keys[slot] != key))
        return false;
    memcpy(buffer_reserve(out, MEMO_TEXT_MAX), memo->texts[slot], MEMO_TEXT_MAX);
    out->length = length + memo->lengths[slot];
    return true;
}

/* Remembers what was put since the buffer had the length `begin`. */
static inline void memo_store(struct memo *memo, const struct entry *entry,
                              const struct buffer *out, size_t begin)
{
    uint64_t key = memo_key(entry);
    size_t slot = memo_slot(key);
    size_t length = out->length - begin;

    if (length > MEMO_TEXT_MAX)
        return;
    memo->keys[slot] = key;
    memo->lengths[slot] = (uint8_t)length;
    memcpy(memo->texts[slot], out->bytes + begin, length);
}
