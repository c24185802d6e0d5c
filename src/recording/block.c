#include "recording/block.h"

#include "recording/checksum.h"

uint32_t block_checksum(const struct block_head *head, const uint8_t *records)
{
    return checksum(head->position + 1, records, head->size);
}

size_t block_head_put(uint8_t *bytes, const struct block_head *head, uint64_t run)
{
    uint8_t *at = bytes;

    *at++ = BLOCK_MARKER;
    at = varint_put(at, head->stream);
    at = varint_put(at, head->position);
    at = varint_put(at, head->size);
    at = varint_put(at, head->skipped);
    at = varint_put(at, head->rank);
    if (head->rank)
        at = varint_put(at, head->rank_count);
    at = mempcpy(at, &head->checksum, sizeof head->checksum);

    uint32_t own_checksum = checksum(run, bytes, (size_t)(at - bytes));
    at = mempcpy(at, &own_checksum, sizeof own_checksum);
    return (size_t)(at - bytes);
}

size_t block_head_take(struct block_head *head, const uint8_t *bytes, size_t size, uint64_t run)
{
    uint32_t checksums[2];

    if (size == 0 || *bytes != BLOCK_MARKER)
        return 0;

    struct cursor cursor = { bytes + 1, bytes + size };
    head->stream = varint_take(&cursor);
    head->position = varint_take(&cursor);
    head->size = varint_take(&cursor);
    head->skipped = varint_take(&cursor);
    head->rank = varint_take(&cursor);
    head->rank_count = head->rank ? varint_take(&cursor) : 0;
    if (cursor_left(&cursor) < sizeof checksums || head->size > RECORDING_BLOCK_MAX ||
        head->rank > INT32_MAX || head->rank_count > INT32_MAX)
        return 0;
    memcpy(checksums, cursor.at, sizeof checksums);
    head->checksum = checksums[0];

    size_t checked_size = (size_t)(cursor.at - bytes) + sizeof *checksums;
    return checksums[1] == checksum(run, bytes, checked_size) ? checked_size + sizeof *checksums
                                                              : 0;
}
