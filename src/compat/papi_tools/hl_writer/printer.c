#include "compat/papi_tools/hl_writer/printer.h"

#include <math.h>
#include <string.h>

static void put_number(struct json_writer *json, const char *key, const char *format,
                       long double number)
{
    if (isfinite(number))
        json_put_formatted(json, key, format, number);
    else
        json_put_string(json, key, "n/a");
}

void printer_whole(struct json_writer *json, const char *key, long double number)
{
    put_number(json, key, "%.0Lf", number);
}

void printer_decimal(struct json_writer *json, const char *key, long double number)
{
    char text[64];

    snprintf(text, sizeof text, "%.2Lf", number);
    put_number(json, key, text[strlen(text) - 1] == '0' ? "%.1Lf" : "%.2Lf", number);
}
