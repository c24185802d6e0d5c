#include "base/containers/put.h"

#include <stdarg.h>
#include <stdio.h>

void put_format(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    size_t room = 0;
    size_t length = 128;

    while (length >= room) {
        room = length + 1;
        va_start(arguments, format);
        length = (size_t)vsnprintf(buffer_reserve(out, room), room, format, arguments);
        va_end(arguments);
    }
    out->length += length;
}

void put_long_number(struct buffer *out, uint64_t number)
{
    put_unsigned(out, number / 100000000);
    put_digits(out, eight_digits((uint32_t)(number % 100000000)), 8);
}

void put_real(struct buffer *out, double number)
{
    /* Up to here a double holds every millionth. */
    if (number > -1e9 && number < 1e9)
        put_millionths(out, (int64_t)(number * 1e6 + __builtin_copysign(0.5, number)));
    else
        put_format(out, "%f", number);
}

void put_hex(struct buffer *out, uint64_t number, unsigned width)
{
    unsigned needed = (67 - (unsigned)__builtin_clzll(number | 1)) / 4;
    unsigned count = needed > width ? needed : width;
    char *digits = buffer_extend(out, count);

    for (; count > 0; number >>= 4)
        digits[--count] = "0123456789abcdef"[number & 15];
}

void put_bit_numbers(struct buffer *out, int64_t bits)
{
    if (bits < 0)
        put_signed(out, bits);
    while (bits > 0) {
        put_unsigned(out, (uint64_t)__builtin_ctzll((uint64_t)bits));
        bits &= bits - 1;
        if (bits)
            put_char(out, ',');
    }
}
