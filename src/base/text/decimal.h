/* Numbers as text for programs, several times as fast as printf(). */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    DECIMAL_SIZE = 48
};

/* Each fills `text`, which has DECIMAL_SIZE bytes, adds no NUL, and returns the length. */
size_t decimal_from_integer(char *text, int64_t number);

/* A whole number of up to 40 digits is written in full, and any other as by "%.15Lg". */
size_t decimal_from_number(char *text, long double number);
