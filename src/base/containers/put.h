/* Appends text and numbers to a buffer, several times as fast as printf(). */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/containers/buffer.h"
#include "base/text/decimal.h"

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

/* Puts the last `count` of the digits that eight_digits() gives. */
static inline void put_digits(struct buffer *out, uint64_t digits, unsigned count)
{
    size_t length = out->length;

    write_last_digits(buffer_reserve(out, sizeof digits), digits, count);
    out->length = length + count;
}

void put_long_number(struct buffer *out, uint64_t number);

static inline void put_unsigned(struct buffer *out, uint64_t number)
{
    if (number < 10) {
        put_char(out, (char)('0' + number));
        return;
    }
    if (unlikely(number >= 100000000)) {
        put_long_number(out, number);
        return;
    }

    uint64_t digits = eight_digits((uint32_t)number);
    put_digits(out, digits, significant_digit_count(digits));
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
