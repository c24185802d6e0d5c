/* A block is a piece of a stream, appended to the file in one write. Its head can be found by a
 * search, so damage costs only the blocks that it hits. */
#pragma once

#include "recording/format.h"
#include "recording/varint.h"

enum {
    BLOCK_MARKER = 0xb7, /* the first byte of a head */
    BLOCK_HEAD_MAX = 1 + 6 * VARINT_SIZE_MAX + 8
};

struct block_head {
    uint64_t stream;
    uint64_t position; /* in the stream */
    uint64_t size;     /* of its records */
    uint64_t skipped;  /* positions after it that the stream does not use */

    /* With FEATURE_INNER_RANKS: the rank + 1 or else 0, and the number of ranks or else 0 */
    uint64_t rank, rank_count;

    uint32_t checksum; /* of its records */
};

/* `run` is the header's. Both return the head's size. */
size_t block_head_put(uint8_t *bytes, const struct block_head *head, uint64_t run);

/* 0 if the bytes begin with no head. */
size_t block_head_take(struct block_head *head, const uint8_t *bytes, size_t size, uint64_t run);

uint32_t block_checksum(const struct block_head *head, const uint8_t *records);
