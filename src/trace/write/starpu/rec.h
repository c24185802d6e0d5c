/* Fields of GNU recutils' files. A key is given with its colon and space. */
#pragma once

#include "trace/starpu/records.h"
#include "trace/write/writer.h"

letter_escape rec_escape;

static ALWAYS_INLINE void rec_text(struct buffer *out, const char *key, const struct label *text)
{
    put(out, key);
    put_label(out, text, rec_escape);
    put_char(out, '\n');
}

static ALWAYS_INLINE void rec_word(struct buffer *out, const char *key, const char *word)
{
    put(out, key);
    put(out, word);
    put_char(out, '\n');
}

static ALWAYS_INLINE void rec_unsigned(struct buffer *out, const char *key, uint64_t number)
{
    put(out, key);
    put_unsigned(out, number);
    put_char(out, '\n');
}

static ALWAYS_INLINE void rec_signed(struct buffer *out, const char *key, int64_t number)
{
    put(out, key);
    put_signed(out, number);
    put_char(out, '\n');
}

static ALWAYS_INLINE void rec_hex(struct buffer *out, const char *key, uint64_t number)
{
    put(out, key);
    put_hex(out, number, 1);
    put_char(out, '\n');
}

/* Leaves NO_TIME out. */
static ALWAYS_INLINE void rec_time(struct buffer *out, const char *key, int64_t time_ns)
{
    if (time_ns == NO_TIME)
        return;
    put(out, key);
    put_millionths(out, time_ns);
    put_char(out, '\n');
}

static ALWAYS_INLINE void rec_job(struct buffer *out, const char *key, const struct prefix *prefix,
                                  uint64_t job)
{
    put(out, key);
    put_job(out, prefix, job);
    put_char(out, '\n');
}

static inline void rec_end(struct buffer *out)
{
    put_char(out, '\n');
}
