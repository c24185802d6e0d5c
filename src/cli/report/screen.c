/* A report for the terminal. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/complain.h"
#include "base/escape.h"
#include "cli/report/formats.h"

enum {
    LINE_WIDTH = 100,
    TEXT_WIDTH_MAX = 40,
    GAP = 2
};

struct column {
    size_t index;
    size_t width;
    bool is_text;
};

struct layout {
    const struct sheet *sheet;
    size_t row_count;
    size_t text_width_max;
    size_t name_count;
    struct buffer columns; /* struct column, those that are shown */
};

static size_t letter_count(const char *text)
{
    size_t count = 0;

    for (; *text; text += utf8_step((const unsigned char *)text))
        count++;
    return count;
}

/* Text that is too long loses its middle, since names differ at either end. */
static void print_fitted(FILE *out, const char *text, size_t width)
{
    size_t count = letter_count(text);
    size_t head = count > width ? (width - 3) / 2 : count;
    size_t tail = count > width ? width - 3 - head : 0;
    const char *at = text;

    for (size_t i = 0; i < head; i++)
        at += utf8_step((const unsigned char *)at);

    char *start = must_have(strndup(text, (size_t)(at - text)));
    write_printable(out, start);
    free(start);
    for (size_t i = head; i + tail < count; i++)
        at += utf8_step((const unsigned char *)at);
    fputs(count > width ? "..." : "", out);
    write_printable(out, at);
}

static void measure_column(struct layout *layout, size_t index)
{
    struct column column = { index, letter_count(sheet_heading(layout->sheet, index)->title) };

    for (size_t row = 0; row < layout->row_count; row++) {
        const struct cell *cell = sheet_cell(layout->sheet, row, index);
        size_t width = cell->text ? letter_count(cell->text) : strlen(cell_describe(*cell).text);

        column.is_text |= cell->text != NULL;
        column.width = MAX(column.width, MIN(width, layout->text_width_max));
    }
    buffer_append(&layout->columns, &column, sizeof column);
}

/* The columns that name a row, and then those from `first` to before `end`. The titles are row -1.
 */
static void print_row(FILE *out, const struct layout *layout, long row, size_t first, size_t end)
{
    const struct column *columns = BUFFER_ITEMS(&layout->columns, struct column);
    size_t owed = 0; /* spaces, which no line ends with */

    for (size_t i = 0; i < end; i = i + 1 < layout->name_count ? i + 1 : MAX(i + 1, first)) {
        const struct column *column = &columns[i];
        struct cell cell = row < 0 ? text_cell(sheet_heading(layout->sheet, column->index)->title)
                                   : *sheet_cell(layout->sheet, (size_t)row, column->index);
        struct cell_text number = cell_describe(cell);
        const char *text = cell.text ? cell.text : column->is_text ? "" : number.text;
        size_t padding = column->width - MIN(letter_count(text), column->width);

        owed += GAP + (column->is_text ? 0 : padding);
        if (*text) {
            fprintf(out, "%*s", (int)owed, "");
            print_fitted(out, text, column->width);
            owed = 0;
        }
        owed += column->is_text ? padding : 0;
    }
    fputc('\n', out);
}

/* Columns that do not fit go into further panels, and those of groups stay together if they can. */
static void print_panels(FILE *out, const struct layout *layout)
{
    const struct column *columns = BUFFER_ITEMS(&layout->columns, struct column);
    size_t count = BUFFER_COUNT(&layout->columns, struct column);

    for (size_t first = layout->name_count, end; first < count; first = end) {
        size_t width = GAP + columns[first].width;
        size_t first_grouped = 0;

        for (size_t i = 0; i < layout->name_count; i++)
            width += GAP + columns[i].width;
        for (end = first + 1; end < count && (width += GAP + columns[end].width) <= LINE_WIDTH;
             end++)
            if (sheet_heading(layout->sheet, columns[end].index)->group &&
                !sheet_heading(layout->sheet, columns[end - 1].index)->group)
                first_grouped = end;
        if (end < count && first_grouped)
            end = first_grouped;
        fputs(first > layout->name_count ? "\n" : "", out);
        for (long row = -1; row < (long)layout->row_count; row++)
            print_row(out, layout, row, first, end);
    }
}

static void print_sheet(FILE *out, const struct sheet *sheet, bool is_whole)
{
    struct layout layout = { sheet,
                             is_whole ? sheet->row_count
                                      : MIN(sheet->row_count, sheet->screen_rows),
                             is_whole ? 4 * LINE_WIDTH : TEXT_WIDTH_MAX, 1 + sheet->has_two_names };

    for (size_t i = 0; i < sheet_width(sheet); i++)
        if (sheet_shows(sheet, i, layout.row_count))
            measure_column(&layout, i);
    fputs(sheet->title, out);
    if (layout.row_count < sheet->row_count)
        fprintf(out, " (%zu of %zu; --table %s has all)", layout.row_count, sheet->row_count,
                sheet->key);
    fputs(sheet->row_count ? "\n" : ": none\n", out);
    print_panels(out, &layout);
    buffer_free(&layout.columns);
}

static void print_sentences(FILE *out, const struct buffer *sentences)
{
    fputs(sentences->length ? "\n" : "", out);
    BUFFER_FOR_EACH (const char *, sentence, sentences) {
        write_printable(out, *sentence);
        fputc('\n', out);
    }
}

const char *explain_marks(const struct document *document)
{
    bool has_estimate = false;
    bool has_part = false;

    BUFFER_FOR_EACH (struct sheet *, sheet, &document->sheets) {
        BUFFER_FOR_EACH (const struct cell, cell, &(*sheet)->cells) {
            has_estimate |= cell->certainty == CELL_ESTIMATED;
            has_part |= cell->certainty == CELL_PARTIAL;
        }
    }
    if (has_part)
        return "~ marks an estimate, and > a sum of which some parts were not measured.";
    return has_estimate ? "~ marks an estimate: the event was not counted all the time." : NULL;
}

void print_screen(FILE *out, const struct document *document, const struct sheet *only,
                  bool shows_all)
{
    if (only) {
        print_sheet(out, only, true);
    } else {
        write_printable(out, document->title);
        fputc('\n', out);
        write_printable(out, document->subtitle);
        fputc('\n', out);
        print_sentences(out, &document->findings);
        BUFFER_FOR_EACH (struct sheet *, sheet, &document->sheets) {
            if ((*sheet)->row_count == 0 || (!shows_all && (*sheet)->screen_rows == 0))
                continue;
            fputc('\n', out);
            print_sheet(out, *sheet, shows_all);
        }
        print_sentences(out, &document->notes);
    }

    const char *marks = explain_marks(document);
    if (marks)
        fprintf(out, "%s\n", marks);
}
