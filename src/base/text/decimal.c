#include "base/text/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    GROUP_LIMIT = 100000000,
    PRECISION = 15,
    FIXED_EXPONENT_MIN = -4, /* below that, "%g" writes an exponent */
    FAST_EXPONENT_MIN = -12  /* a long double holds the powers of ten exactly up to 1e27 */
};

/* Each joins all texts that have so many more digits after `s`. */
/* clang-format off */
#define MORE_1(s) s "0" s "1" s "2" s "3" s "4" s "5" s "6" s "7" s "8" s "9"
#define MORE_2(s) MORE_1(s "0") MORE_1(s "1") MORE_1(s "2") MORE_1(s "3") MORE_1(s "4") \
                  MORE_1(s "5") MORE_1(s "6") MORE_1(s "7") MORE_1(s "8") MORE_1(s "9")
#define MORE_3(s) MORE_2(s "0") MORE_2(s "1") MORE_2(s "2") MORE_2(s "3") MORE_2(s "4") \
                  MORE_2(s "5") MORE_2(s "6") MORE_2(s "7") MORE_2(s "8") MORE_2(s "9")
#define MORE_4(s) MORE_3(s "0") MORE_3(s "1") MORE_3(s "2") MORE_3(s "3") MORE_3(s "4") \
                  MORE_3(s "5") MORE_3(s "6") MORE_3(s "7") MORE_3(s "8") MORE_3(s "9")
/* clang-format on */

const char four_digits[] = MORE_4("");

static char *write_unsigned(char *text, uint64_t number)
{
    if (number < 10) {
        *text = (char)('0' + number);
        return text + 1;
    }
    if (number >= GROUP_LIMIT)
        return write_last_digits(write_unsigned(text, number / GROUP_LIMIT),
                                 eight_digits((uint32_t)(number % GROUP_LIMIT)), 8);

    uint64_t digits = eight_digits((uint32_t)number);
    return write_last_digits(text, digits, significant_digit_count(digits));
}

size_t decimal_from_integer(char *text, int64_t number)
{
    uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;

    text[0] = '-';
    return (size_t)(write_unsigned(text + (number < 0), size) - text);
}

/* Rounds a positive number below 1e15 to PRECISION digits, of which the first stands for
 * 10^exponent. False if it is too small or too close to a tie for this arithmetic to be sure.
 * Conversions to integers go through double, which is several times as fast on x86. */
static bool round_to_digits(long double size, int64_t *digits, int *exponent)
{
    static const long double powers[] = { 1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                          1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                          1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                          1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L };
    union {
        double number;
        uint64_t bits;
    } rough = { (double)size };
    int binary_exponent = (int)(rough.bits >> 52) - 1023;

    /* 1233 / 4096 is the logarithm of 2. This first guess is right, or one too low. */
    *exponent = (binary_exponent * 1233) >> 12;
    if (*exponent < FAST_EXPONENT_MIN)
        return false;
    if (*exponent < PRECISION - 1 && size * powers[PRECISION - 1 - *exponent] >= 1e15L)
        ++*exponent;

    long double scaled = size * powers[PRECISION - 1 - *exponent];
    int64_t whole = (int64_t)(double)scaled;
    double fraction = (double)(scaled - (long double)whole);

    *digits = whole + (fraction > 0.5);
    return (fraction < 0.499 || fraction > 0.501) && scaled >= 1e14L && *digits < (int64_t)1e15;
}

/* Writes all PRECISION digits. Returns how many are left without the zeros at the end. */
static size_t spell_digits(char *digits, uint64_t rounded)
{
    uint64_t first = eight_digits((uint32_t)(rounded / GROUP_LIMIT));
    uint64_t last = eight_digits((uint32_t)(rounded % GROUP_LIMIT));

    write_last_digits(write_last_digits(digits, first, PRECISION - 8), last, 8);
    if (last)
        return PRECISION - (size_t)__builtin_clzll(last) / 8;
    return PRECISION - 8 - (size_t)__builtin_clzll(first) / 8;
}

/* Copies of a constant size are faster, and `text` has room for what they write too much. */
static size_t write_digits(char *text, int64_t rounded, int exponent)
{
    char digits[2 * PRECISION + 2] = "";
    size_t count = spell_digits(digits, (uint64_t)rounded);
    bool has_exponent = exponent < FIXED_EXPONENT_MIN;
    size_t whole_count = has_exponent ? 1 : exponent < 0 ? 0 : (size_t)exponent + 1;
    size_t decimal_count = count > whole_count ? count - whole_count : 0;
    char *end = text + whole_count;

    memcpy(text, digits, PRECISION + 1);
    if (whole_count == 0) {
        memcpy(end, "0.000", sizeof "0.000");
        end += 1 - exponent;
    } else if (decimal_count > 0) {
        *end++ = '.';
    }
    memcpy(end, digits + whole_count, PRECISION + 1);
    end += decimal_count;
    if (has_exponent) {
        memcpy(end, "e-0", sizeof "e-0");
        end = write_unsigned(end + (exponent > -10 ? 3 : 2), (uint64_t)-exponent);
    }
    return (size_t)(end - text);
}

size_t decimal_from_number(char *text, long double number)
{
    size_t sign_length = number < 0;
    long double size = fabsl(number);
    int64_t digits;
    int exponent;

    if (is_small_integer(number, &digits))
        return decimal_from_integer(text, digits);
    if (size >= 0x1p53L && size < 0x1p63L && number == (long double)(int64_t)number)
        return decimal_from_integer(text, (int64_t)number);
    if (size >= 0x1p63L && size < 1e40L)
        return (size_t)snprintf(text, DECIMAL_SIZE, "%.0Lf", number);
    if (!(size < 1e15L) || !round_to_digits(size, &digits, &exponent))
        return (size_t)snprintf(text, DECIMAL_SIZE, "%.15Lg", number);
    text[0] = '-';
    return sign_length + write_digits(text + sign_length, digits, exponent);
}
