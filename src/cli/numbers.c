#include "cli/numbers.h"

#include <math.h>
#include <string.h>

void group_digits(char *text, long double value, int decimals)
{
    char plain[NUMBER_TEXT_SIZE / 2];

    snprintf(plain, sizeof plain, "%.*Lf", decimals, value);

    size_t digits = strcspn(plain, ".");
    for (const char *at = plain; *at; at++) {
        size_t done = (size_t)(at - plain);

        if (done > 0 && done < digits && (digits - done) % 3 == 0 && at[-1] != '-')
            *text++ = ',';
        *text++ = *at;
    }
    *text = '\0';
}

void print_number(FILE *out, long double number)
{
    fprintf(out, number == floorl(number) ? "%.0Lf" : "%.15Lg", number);
}
