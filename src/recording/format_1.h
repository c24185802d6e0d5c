/* Version 1 of the format, which is only read. docs/recording-format.md describes it. */
#pragma once

#include "recording/checksum.h"

enum {
    V1_BLOCK_SIZE = 64 << 10,
    V1_BLOCK_WORDS = V1_BLOCK_SIZE / 8 - 3
};

struct v1_header {
    struct file_start start;
    uint32_t block_count, stream_count, thread_count, reserved;
    char losses[LOSS_COUNT][LOSS_TEXT_SIZE];
};

struct v1_block {
    uint64_t stream; /* the index of one of the stream's blocks; 0 in one that was never written */
    uint64_t sequence;
    uint64_t used; /* words; the upper half is the complement of the lower */
    uint64_t words[V1_BLOCK_WORDS];
};

/* Each with what its words hold. */
enum v1_record_type {
    V1_THREAD = 1, /* v1_thread; name */
    V1_COUNTER,    /* flags, scale; name, unit */
    V1_BEGIN,      /* time; name */
    V1_END,        /* time, estimates, counts */
    V1_COUNTS,     /* the interval's length, and then as for an end */
    V1_METRIC,     /* flags, scale; name, unit, formula, the name of each term */
    V1_NOTE,       /* text */
    V1_FINISH,     /* time, exit status */
    V1_ABANDON     /* nothing; the innermost region will never end */
};

struct v1_thread {
    uint32_t number;
    int32_t process_id, thread_id;
    uint32_t reserved;
};

static inline uint64_t v1_block_used(uint32_t words)
{
    return (uint64_t)~words << 32 | words;
}

/* The word before a record's own has 16 bits of type, 16 of length, and 32 of checksum. */
static inline unsigned v1_record_type(uint64_t head)
{
    return head & 0xffff;
}

static inline size_t v1_record_length(uint64_t head)
{
    return head >> 16 & 0xffff;
}

/* What the record's first word must be. */
static inline uint64_t v1_record_head(const struct v1_block *block, const uint64_t *record)
{
    uint64_t shape = (uint32_t)*record;
    uint64_t seed = block->stream << 32 ^ block->sequence << 1 ^ 1 ^ shape << 16;

    return (uint64_t)checksum(seed, record + 1, 8 * v1_record_length(*record)) << 32 | shape;
}

_Static_assert(sizeof(struct v1_block) == V1_BLOCK_SIZE, "a block fills its place");
_Static_assert(sizeof(struct v1_header) == 1344, "the layout is the format");
