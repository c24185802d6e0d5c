#include "base/decimal.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    PRECISION = 15,
    FIXED_EXPONENT_MIN = -4, /* below that, "%g" writes an exponent */
    FAST_EXPONENT_MIN = -12  /* a long double holds the powers of ten exactly up to 1e27 */
};

size_t decimal_from_integer(char *text, int64_t number)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t length = number < 0 ? 2 : 1;

    for (uint64_t limit = 10; limit <= rest; limit *= 10)
        length++;
    text[0] = '-';

    char *digit = text + length;
    do {
        *--digit = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    return length;
}

/* Rounds a positive number below 1e15 to PRECISION digits, of which the first stands for
 * 10^exponent. False if it is too small or too close to a tie for this arithmetic to be sure. */
static bool round_to_digits(long double size, int64_t *digits, int *exponent)
{
    long double factor = 1;

    for (*exponent = PRECISION - 1; size * factor < 1e14L; factor *= 10)
        if (--*exponent < FAST_EXPONENT_MIN)
            return false;

    long double scaled = size * factor;
    *digits = (int64_t)(scaled + 0.5L);

    long double error = scaled - (long double)*digits;
    return error > -0.499L && error < 0.499L && *digits < (int64_t)1e15;
}

static size_t write_digits(char *text, int64_t rounded, int exponent)
{
    char digits[DECIMAL_SIZE];
    size_t count = decimal_from_integer(digits, rounded);
    bool has_exponent = exponent < FIXED_EXPONENT_MIN;
    size_t whole_count = has_exponent ? 1 : exponent < 0 ? 0 : (size_t)exponent + 1;
    char *end = mempcpy(text, digits, whole_count);

    while (count > whole_count && digits[count - 1] == '0')
        count--;
    if (whole_count == 0)
        end = mempcpy(end, "0.000", (size_t)(1 - exponent));
    else if (count > whole_count)
        *end++ = '.';
    end = mempcpy(end, digits + whole_count, count - whole_count);
    if (has_exponent) {
        end = mempcpy(end, "e-0", exponent > -10 ? 3 : 2);
        end += decimal_from_integer(end, -exponent);
    }
    return (size_t)(end - text);
}

size_t decimal_from_number(char *text, long double number)
{
    size_t sign_length = number < 0;
    long double size = number < 0 ? -number : number;
    int64_t digits;
    int exponent;

    if (size < 0x1p63L && number == (long double)(int64_t)number)
        return decimal_from_integer(text, (int64_t)number);
    if (size >= 0x1p63L && size < 1e40L)
        return (size_t)snprintf(text, DECIMAL_SIZE, "%.0Lf", number);
    if (!(size < 1e15L) || !round_to_digits(size, &digits, &exponent))
        return (size_t)snprintf(text, DECIMAL_SIZE, "%.15Lg", number);
    text[0] = '-';
    return sign_length + write_digits(text + sign_length, digits, exponent);
}
