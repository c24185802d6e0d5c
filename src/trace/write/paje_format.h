/* What Paje files have in common, whatever their types. Each put_ function here puts a tab before
 * its field. */
#pragma once

#include "trace/write/writer.h"

#define PAJE_LINK_START "Time Type Container Value StartContainer Key"
#define PAJE_STATE "Time Container Type Value"
#define PAJE_POINT "Time Type Container Value"

struct paje_event {
    int number;
    const char *name;   /* without "Paje" */
    const char *fields; /* with spaces */
};

/* Declares the standard events, and then `count` more. */
void paje_define_events(struct buffer *out, const struct paje_event *more, size_t count);

/* For text in quotes. Paje has no escapes, so a quote becomes an apostrophe. */
letter_escape paje_escape;

/* Returns a name that `taken` lacks, and adds it. A name that is taken gets " (NOUN N)" added. */
const struct label *paje_unique_name(struct labels *labels, struct id_map *taken,
                                     const struct label *name, const char *noun, uint32_t number);

/* Puts the kind's colour as three fractions. One that has none is green, or is coloured by name. */
void paje_put_colour(struct buffer *out, const struct slice_kind *kind, bool is_by_name);

static ALWAYS_INLINE void begin_line(struct buffer *out, const char *number, int64_t time_ns)
{
    put(out, number);
    put_char(out, '\t');
    put_millionths(out, time_ns);
}

static inline void put_word(struct buffer *out, const char *word)
{
    put_char(out, '\t');
    put(out, word);
}

static inline void put_number(struct buffer *out, uint64_t number)
{
    put_char(out, '\t');
    put_unsigned(out, number);
}

static inline void put_quoted(struct buffer *out, const struct label *text)
{
    put(out, "\t\"");
    put_label(out, text, paje_escape);
    put_char(out, '"');
}
