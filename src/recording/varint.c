#include "recording/varint.h"

/* Each byte holds 7 bits of the value. */
#define SEVEN_TIMES(n) n, n, n, n, n, n, n

const uint8_t varint_more_bytes[64] = {
    SEVEN_TIMES(8), SEVEN_TIMES(7), SEVEN_TIMES(6), SEVEN_TIMES(5), SEVEN_TIMES(4),
    SEVEN_TIMES(3), SEVEN_TIMES(2), SEVEN_TIMES(1), SEVEN_TIMES(0), 0,
};

uint64_t varint_take_slowly(struct cursor *cursor)
{
    size_t size = cursor_left(cursor) ? (size_t)__builtin_ctz(*cursor->at | 1U << 8) + 1 : 1;
    bool is_long = size == VARINT_SIZE_MAX;
    uint64_t word = 0;

    if (size > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->has_overrun = true;
        return 0;
    }
    memcpy(&word, cursor->at + is_long, size - is_long);
    cursor->at += size;
    return le64toh(word) >> (is_long ? 0 : size);
}
