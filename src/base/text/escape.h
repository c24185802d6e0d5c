/* Writes users' text so that it stays text. */
#pragma once

#include <stdio.h>

/* The length of the character at `text`, or 0 if it is malformed. */
size_t utf8_length(const unsigned char *text);

/* The same, but for a malformed one the bytes that one U+FFFD replaces (Unicode, section 3.9). */
size_t utf8_step(const unsigned char *text);

/* With quotes where needed. What a spreadsheet would run as a formula gets an apostrophe. */
void write_csv_field(FILE *out, const char *text);
void write_csv_quoted(FILE *out, const char *text);

/* With quotes. What XML cannot hold becomes U+FFFD. */
void write_xml_attribute(FILE *out, const char *text);

/* Control characters, which a terminal would obey, become '?'. */
void write_printable(FILE *out, const char *text);
