/* Numbers as PAPI's script prints them. What is no number, such as a ratio of zeros, is "n/a". */
#pragma once

#include "base/text/json_writer.h"

void printer_whole(struct json_writer *json, const char *key, long double number);

/* With one or two decimals. */
void printer_decimal(struct json_writer *json, const char *key, long double number);
