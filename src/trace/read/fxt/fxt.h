/* FxT's container: a header, then records of a time, a code and some words.
 *
 * A file is read twice. The scan finds the ranges that hold valid records, and the second pass
 * keeps to those. */
#pragma once

#include "trace/read/input.h"

enum {
    FXT_WORDS_MAX = 254,
    FXT_RECORD_MAX = 24 + 8 * FXT_WORDS_MAX
};

struct fxt_range {
    uint64_t begin, end;
};

struct fxt_file {
    struct input input;
    size_t word_size;
    bool is_foreign_order;
    bool has_damaged_header; /* the scan has to look for the first record */
    uint64_t events_begin;
    uint64_t events_end; /* according to the header */

    /* From the scan */
    struct buffer ranges;
    uint64_t first_ns;
    uint64_t lost_bytes;
    uint64_t gap_count;
    uint64_t first_gap;
};

struct fxt_record {
    uint64_t time_ns;
    uint64_t code;
    size_t count;
    const unsigned char *words; /* as in the file */
};

struct fxt_cursor {
    struct fxt_file *file;
    bool is_native; /* 64-bit words, in this machine's byte order */
    bool has_failed;
    const unsigned char *at, *end;
    uint64_t end_offset;
    uint64_t limit;
    size_t next_range;
    unsigned char *window;

    /* For the scan */
    uint64_t last_ns, before_pause_ns;
    size_t last_size;
};

/* Reads the header. On failure `input.problem` says why. */
bool fxt_open(struct fxt_file *file, struct spool *spool);
void fxt_close(struct fxt_file *file);

/* For the second pass. A scan begins with fxt_scan_begin(). */
void fxt_cursor_begin(struct fxt_cursor *cursor, struct fxt_file *file);
void fxt_cursor_end(struct fxt_cursor *cursor);

/* Fills the window as far as `limit`, unless `size` bytes are there already. */
void fxt_cursor_want(struct fxt_cursor *cursor, size_t size);

static inline uint64_t fxt_cursor_offset(const struct fxt_cursor *cursor)
{
    return cursor->end_offset - (uint64_t)(cursor->end - cursor->at);
}

static inline uint64_t fxt_load(const unsigned char *bytes, size_t size, bool is_foreign_order)
{
    uint64_t wide;
    uint32_t narrow;

    if (size == sizeof wide) {
        memcpy(&wide, bytes, sizeof wide);
        return is_foreign_order ? __builtin_bswap64(wide) : wide;
    }
    memcpy(&narrow, bytes, sizeof narrow);
    return is_foreign_order ? __builtin_bswap32(narrow) : narrow;
}

/* `index` is below the record's count. */
static inline uint64_t fxt_word(const struct fxt_file *file, const struct fxt_record *record,
                                size_t index)
{
    return fxt_load(record->words + index * file->word_size, file->word_size,
                    file->is_foreign_order);
}

/* Returns the record's size, or 0 if these bytes are not a whole record. */
static ALWAYS_INLINE size_t fxt_parse_as(size_t word_size, bool is_foreign_order,
                                         const unsigned char *at, const unsigned char *end,
                                         struct fxt_record *record)
{
    size_t head_size = 8 + 2 * word_size;

    if (unlikely((size_t)(end - at) < head_size))
        return 0;

    uint64_t code_word = fxt_load(at + 8 + word_size, word_size, is_foreign_order);
    *record = (struct fxt_record){ .time_ns = fxt_load(at, 8, is_foreign_order),
                                   .code = code_word >> 8,
                                   .count = (code_word & 0xff) - 1,
                                   .words = at + head_size };
    if (unlikely(record->count > FXT_WORDS_MAX || code_word > UINT32_MAX))
        return 0;

    size_t size = head_size + record->count * word_size;
    return likely(size <= (size_t)(end - at)) ? size : 0;
}

static ALWAYS_INLINE size_t fxt_parse(const struct fxt_cursor *cursor, const unsigned char *at,
                                      struct fxt_record *record)
{
    if (likely(cursor->is_native))
        return fxt_parse_as(8, false, at, cursor->end, record);
    return fxt_parse_as(cursor->file->word_size, cursor->file->is_foreign_order, at, cursor->end,
                        record);
}

bool fxt_next_slowly(struct fxt_cursor *cursor, struct fxt_record *record);

/* The record is valid until the next call. False at the end, or on an error, which sets
 * `has_failed`. */
static ALWAYS_INLINE bool fxt_next(struct fxt_cursor *cursor, struct fxt_record *record)
{
    size_t size = fxt_parse(cursor, cursor->at, record);

    cursor->at += size;
    return likely(size) || fxt_next_slowly(cursor, record);
}
