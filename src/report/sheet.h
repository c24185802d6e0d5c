/* A report is a few sentences and some tables, which every format shows in its own way. */
#pragma once

#include <stdio.h>

#include "base/containers/buffer.h"
#include "report/numbers.h"
#include "trace/model/label.h"

/* How people are shown a number. Programs get it as it is. */
enum style {
    STYLE_NUMBER,
    STYLE_ID,
    STYLE_TRUTH, /* 0 or 1 */
    STYLE_SHARE, /* 1 is all */
    STYLE_CHANGE /* 1 is twice as much */
};

enum certainty {
    CELL_EMPTY,
    CELL_EXACT,
    CELL_ESTIMATED,
    CELL_PARTIAL /* some of what it sums was not measured */
};

struct cell {
    enum certainty certainty;
    enum style style;
    long double number;
    const char *text;        /* instead of the number, unless it is NULL */
    const struct unit *unit; /* of the number, if people are shown it in multiples */
};

struct heading {
    const char *key;   /* NULL if programs are not given the column */
    const char *title; /* NULL if people are not shown the column */
    const char *group; /* the JSON object that holds it, or NULL */
    bool may_repeat;   /* people are not shown it if it equals the column before */
    bool is_never_cut; /* for events' names, which users type and which may differ anywhere */
};

struct sheet {
    const char *key, *title;
    size_t screen_rows;    /* how many the terminal shows by default */
    const char *groups[4]; /* up to a NULL */
    bool has_two_names;    /* it takes two columns to tell a row */
    struct buffer headings, cells;
    size_t row_count;
};

struct document {
    struct labels texts; /* keeps what was formatted for it */
    const char *title, *subtitle;
    struct sheet facts;     /* one row */
    struct buffer findings; /* const char * */
    struct buffer sheets;   /* struct sheet *; the first is the main one */
    struct buffer notes;    /* const char * */
};

#define DOCUMENT_TEXT(document, ...) (label_from_format(&(document)->texts, __VA_ARGS__)->text)

struct sheet *document_add_sheet(struct document *document, struct sheet sheet);
void document_free(struct document *document);

/* Every row gets the same headings, in the same order. */
void sheet_put(struct sheet *sheet, struct heading heading, struct cell cell);

static inline void sheet_end_row(struct sheet *sheet)
{
    sheet->row_count++;
}

static inline size_t sheet_width(const struct sheet *sheet)
{
    return BUFFER_COUNT(&sheet->headings, struct heading);
}

static inline const struct heading *sheet_heading(const struct sheet *sheet, size_t column)
{
    return &BUFFER_ITEMS(&sheet->headings, struct heading)[column];
}

static inline const struct cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
    return &BUFFER_ITEMS(&sheet->cells, struct cell)[row * sheet_width(sheet) + column];
}

/* Whether people are shown a column, when they see that many rows. */
bool sheet_shows(const struct sheet *sheet, size_t column, size_t row_count);

static inline struct cell number_cell(long double number, enum style style)
{
    return (struct cell){ CELL_EXACT, style, number };
}

static inline struct cell unit_cell(long double number, const char *unit)
{
    return (struct cell){ CELL_EXACT, STYLE_NUMBER, number, .unit = unit_find(unit) };
}

static inline struct cell time_cell(long double ns)
{
    return unit_cell(ns / NS_PER_S, "s");
}

static inline struct cell text_cell(const char *text)
{
    return (struct cell){ text ? CELL_EXACT : CELL_EMPTY, .text = text };
}

static inline struct cell cell_if(bool condition, struct cell cell)
{
    return condition ? cell : (struct cell){ CELL_EMPTY };
}

/* A sum that lacks some of its parts is no value. */
static inline bool cell_has_value(struct cell cell)
{
    return cell.certainty == CELL_EXACT || cell.certainty == CELL_ESTIMATED;
}

struct cell_text {
    char text[NUMBER_TEXT_SIZE + 16];
};

/* For people, of a cell that has no text. */
struct cell_text cell_describe(struct cell cell);
