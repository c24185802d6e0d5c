/* A report for the terminal. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/escape.h"
#include "report/formats.h"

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
    bool is_whole;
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

static const char *skip_letters(const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text += utf8_step((const unsigned char *)text);
    return text;
}

/* Text that is too long loses its middle, since names differ at either end. To be freed. */
static char *fit_text(const char *text, size_t width)
{
    size_t count = letter_count(text);

    if (count <= width)
        return must_format("%s", text);

    size_t head = (width - 3) / 2;
    size_t tail = width - 3 - head;
    return must_format("%.*s...%s", (int)(skip_letters(text, head) - text), text,
                       skip_letters(text, count - tail));
}

static bool look_alike_when_cut(const char *left, const char *right)
{
    if (!left || !right || strcmp(left, right) == 0)
        return false;

    char *cut_left = fit_text(left, TEXT_WIDTH_MAX);
    char *cut_right = fit_text(right, TEXT_WIDTH_MAX);
    bool are_alike = strcmp(cut_left, cut_right) == 0;

    free(cut_left);
    free(cut_right);
    return are_alike;
}

/* A text that is shown must not be mistaken for another, whether that is shown or not. */
static bool may_cut(const struct layout *layout, size_t index)
{
    const struct sheet *sheet = layout->sheet;

    if (layout->is_whole || sheet_heading(sheet, index)->is_never_cut)
        return false;
    for (size_t row = 0; row < layout->row_count; row++)
        for (size_t other = row + 1; other < sheet->row_count; other++)
            if (look_alike_when_cut(sheet_cell(sheet, row, index)->text,
                                    sheet_cell(sheet, other, index)->text))
                return false;
    return true;
}

static void measure_column(struct layout *layout, size_t index)
{
    size_t title_width = letter_count(sheet_heading(layout->sheet, index)->title);
    struct column column = { index };

    for (size_t row = 0; row < layout->row_count; row++) {
        const struct cell *cell = sheet_cell(layout->sheet, row, index);
        size_t width = cell->text ? letter_count(cell->text) : strlen(cell_describe(*cell).text);

        column.is_text |= cell->text != NULL;
        column.width = MAX(column.width, width);
    }
    if (column.width > TEXT_WIDTH_MAX && may_cut(layout, index))
        column.width = TEXT_WIDTH_MAX;
    column.width = MAX(column.width, title_width);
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
            char *fitted = fit_text(text, column->width);

            fprintf(out, "%*s", (int)owed, "");
            write_printable(out, fitted);
            free(fitted);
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
                             is_whole, 1 + sheet->has_two_names };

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
    return has_estimate ? "~ marks an estimate: a count that is scaled up, or known to be inexact."
                        : NULL;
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
