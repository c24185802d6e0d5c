#include "trace/model/label.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/command/log.h"
#include "base/containers/buffer.h"
#include "base/text/escape.h"

static uint64_t hash_of(const char *bytes, size_t length)
{
    uint64_t hash = length;
    uint64_t word = 0;

    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = id_mix(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)*bytes++;
    return id_mix(hash, word);
}

static struct label *find(struct label *chain, const char *bytes, size_t length)
{
    while (chain && (chain->length != length || memcmp(chain->text, bytes, length) != 0))
        chain = chain->same_hash;
    return chain;
}

static void repair(struct buffer *out, const char *bytes, size_t length)
{
    static const char REPLACEMENT[] = "\xef\xbf\xbd";
    char *text = must_have(strndup(bytes, length));

    buffer_grow(out, length);
    for (const char *at = text; *at;) {
        size_t size = utf8_length((const unsigned char *)at);

        if (size)
            buffer_append(out, at, size);
        else
            buffer_append(out, REPLACEMENT, sizeof REPLACEMENT - 1);
        at += utf8_step((const unsigned char *)at);
    }
    free(text);
}

static bool is_plain(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || strchr("\"\\&<\x7f", *text))
            return false;
    return true;
}

static NOINLINE const struct label *add(struct labels *labels, const char *bytes, size_t length)
{
    struct buffer valid = { 0 };

    repair(&valid, bytes, length);

    uint64_t hash = hash_of(valid.bytes, valid.length);
    struct label *chain = id_map_get(&labels->by_hash, hash);
    struct label *label = find(chain, valid.bytes, valid.length);
    if (!label) {
        label = arena_take(&labels->arena, sizeof *label + valid.length + 1);
        label->same_hash = chain;
        label->length = (uint32_t)valid.length;
        memcpy(label->text, valid.bytes, valid.length);
        label->text[valid.length] = '\0';
        label->is_plain = is_plain(label->text);
        id_map_put(&labels->by_hash, hash, label);
    }
    buffer_free(&valid);
    return label;
}

static NOINLINE const struct label *add_to_cache(struct labels *cache, uint64_t hash,
                                                 const char *bytes, size_t length)
{
    pthread_mutex_lock(&cache->shared->mutex);

    const struct label *label = label_from_bytes(cache->shared, bytes, length);
    pthread_mutex_unlock(&cache->shared->mutex);
    id_map_put(&cache->by_hash, hash, (void *)label);
    return label;
}

const struct label *label_from_bytes(struct labels *labels, const char *bytes, size_t length)
{
    uint64_t hash = hash_of(bytes, length);
    struct label *label = find(id_map_get(&labels->by_hash, hash), bytes, length);

    if (likely(label))
        return label;
    return labels->shared ? add_to_cache(labels, hash, bytes, length) : add(labels, bytes, length);
}

const struct label *label_from_format(struct labels *labels, const char *format, ...)
{
    char *text;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);

    const struct label *label =
        label_from_bytes(labels, must_have(length < 0 ? NULL : text), (size_t)length);
    free(text);
    return label;
}

void labels_free(struct labels *labels)
{
    arena_free(&labels->arena);
    id_map_free(&labels->by_hash);
}
