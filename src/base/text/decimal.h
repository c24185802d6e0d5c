/* Numbers as text for programs, several times as fast as printf(). */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DECIMAL_SIZE = 48
};

/* From "0000" to "9999", one after the other. */
extern const char four_digits[];

/* The eight digits of a number below 10^8, the first in the lowest byte. */
static inline uint64_t eight_digits(uint32_t number)
{
    uint32_t first;
    uint32_t last;

    memcpy(&first, four_digits + number / 10000 * sizeof first, sizeof first);
    memcpy(&last, four_digits + number % 10000 * sizeof last, sizeof last);
    return (le32toh(first) | (uint64_t)le32toh(last) << 32) ^ 0x3030303030303030;
}

/* Of those eight, without the leading zeros. It is at least 1. */
static inline unsigned significant_digit_count(uint64_t digits)
{
    return 8 - (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
}

/* Writes the last `count` of them, which is 1 to 8, but needs room for all. Returns the end. */
static inline char *write_last_digits(char *text, uint64_t digits, unsigned count)
{
    uint64_t letters = htole64((digits | 0x3030303030303030) >> (64 - 8 * count));

    memcpy(text, &letters, sizeof letters);
    return text + count;
}

/* Most numbers are whole, and below 2^53. That is found out with doubles, which are faster on x86.
 */
static inline bool is_small_integer(long double number, int64_t *integer)
{
    double rough = (double)number;

    *integer = __builtin_fabs(rough) < 0x1p53 ? (int64_t)rough : 0;
    return number == (double)*integer;
}

/* Each fills `text`, which has DECIMAL_SIZE bytes, adds no NUL, and returns the length. */
size_t decimal_from_integer(char *text, int64_t number);

/* A whole number of up to 40 digits is written in full, and any other as by "%.15Lg". */
size_t decimal_from_number(char *text, long double number);
