/* Prints nested JSON objects, indented by four as Python does it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct printer {
    FILE *out;
    int depth;
    bool has_member; /* the innermost object */
};

/* The outermost object has no key. */
void printer_open(struct printer *printer, const char *key);
void printer_close(struct printer *printer);

void printer_text(struct printer *printer, const char *key, const char *text);
void printer_whole(struct printer *printer, const char *key, long double number);

/* With up to two decimals. What is no number, such as a ratio of zeros, is "n/a". */
void printer_decimal(struct printer *printer, const char *key, long double number);
