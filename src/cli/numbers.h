/* Numbers as text. */
#pragma once

#include <stdio.h>

enum {
    NUMBER_TEXT_SIZE = 64
};

/* For people: with commas between the thousands. `text` has NUMBER_TEXT_SIZE - 1 bytes or more. */
void group_digits(char *text, long double value, int decimals);

/* For programs. A whole number is written in full, however large. */
void print_number(FILE *out, long double number);
