/* Appends text and numbers to a buffer, several times as fast as printf(). */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/containers/buffer.h"

static inline void put_char(struct buffer *out, char letter)
{
    buffer_append(out, &letter, 1);
}

/* For a literal, the length is worked out by the compiler. */
static ALWAYS_INLINE void put(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

void put_format(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The eight digits of a number below 10^8, the first in the lowest byte. Each step halves all the
 * groups of digits at once, dividing by a multiplication and a shift. */
static inline uint64_t eight_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;

    return tens | (twos - 10 * tens) << 8;
}

/* Puts the last `count` of them, which is 1 to 8. */
static inline void put_digits(struct buffer *out, uint64_t digits, unsigned count)
{
    uint64_t text = htole64((digits | 0x3030303030303030) >> (64 - 8 * count));
    size_t length = out->length;

    memcpy(buffer_reserve(out, sizeof text), &text, sizeof text);
    out->length = length + count;
}

void put_long_number(struct buffer *out, uint64_t number);

static inline void put_unsigned(struct buffer *out, uint64_t number)
{
    if (unlikely(number >= 100000000)) {
        put_long_number(out, number);
        return;
    }

    uint64_t digits = eight_digits((uint32_t)number);
    put_digits(out, digits, 8 - (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

static inline void put_signed(struct buffer *out, int64_t number)
{
    if (number < 0)
        put_char(out, '-');
    put_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* Puts the number divided by a million, with six decimals: nanoseconds as milliseconds. */
static ALWAYS_INLINE void put_millionths(struct buffer *out, int64_t millionths)
{
    uint64_t size = millionths < 0 ? -(uint64_t)millionths : (uint64_t)millionths;
    uint64_t point = (uint64_t)('.' ^ '0') << 8;
    uint64_t decimals = (eight_digits((uint32_t)(size % 1000000)) | point) ^ 0x3030303030303030;

    if (unlikely(millionths < 0))
        put_char(out, '-');
    put_unsigned(out, size / 1000000);
    decimals = htole64(decimals >> 8);

    size_t length = out->length;
    memcpy(buffer_reserve(out, sizeof decimals), &decimals, sizeof decimals);
    out->length = length + 7;
}

/* With six decimals. */
void put_real(struct buffer *out, double number);

/* In lower case, with at least `width` digits, which is 1 to 16. */
void put_hex(struct buffer *out, uint64_t number, unsigned width);

/* The numbers of the bits that are set, with commas; or a negative number as it is. */
void put_bit_numbers(struct buffer *out, int64_t bits);
