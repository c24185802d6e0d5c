/* One table of a document as CSV. The sentences go into a last column, in the first row, since
 * CSV has no comments and a row of their own would be read as data. */
#include "base/containers/put.h"
#include "base/text/escape.h"
#include "report/formats.h"

static void print_field(FILE *out, struct buffer *text)
{
    put_char(text, '\0');
    write_csv_field(out, text->bytes);
    buffer_free(text);
}

static void print_doubts(FILE *out, const struct table *table, const struct cell *cells)
{
    struct buffer text = { 0 };

    for (size_t i = 0; i < table_width(table); i++) {
        const char *name = column_unique_name(table_column(table, i));
        const char *separator = text.length ? "; " : "";

        if (name && cells[i].certainty == CELL_ESTIMATED)
            put_format(&text, "%san estimate: %s", separator, name);
        if (name && cells[i].certainty == CELL_PARTIAL)
            put_format(&text, "%smore than %.15Lg: %s", separator, cells[i].number, name);
    }
    print_field(out, &text);
}

static void print_sentences(FILE *out, const struct document *document)
{
    struct buffer text = { 0 };

    BUFFER_FOR_EACH (const char *, finding, &document->findings)
        put_format(&text, "%s%s", text.length ? " | " : "", *finding);
    BUFFER_FOR_EACH (const struct note_line, note, &document->notes)
        put_format(&text, "%s%s", text.length ? " | " : "", note->text);
    print_field(out, &text);
}

static void print_header(FILE *out, const struct table *table)
{
    BUFFER_FOR_EACH (const struct column, column, &table->columns) {
        if (column->key) {
            write_csv_field(out, column_unique_name(column));
            fputc(',', out);
        }
    }
    fputs("doubts", out);
}

static void print_row(FILE *out, const struct table *table, const struct cell *cells)
{
    for (size_t i = 0; i < table_width(table); i++) {
        if (!table_column(table, i)->key)
            continue;
        if (cells[i].text)
            write_csv_field(out, cells[i].text);
        else if (cell_has_value(cells[i]))
            print_number(out, cells[i].number);
        fputc(',', out);
    }
    print_doubts(out, table, cells);
}

void report_print_csv(FILE *out, struct document *document, const struct print_options *options)
{
    struct table *table = options->only ? options->only : document->main_table;
    bool has_sentences = document->findings.length > 0 || document->notes.length > 0;

    if (table->row_count == 0) {
        if (has_sentences) {
            fputs("notes\n", out);
            print_sentences(out, document);
            fputc('\n', out);
        }
        return;
    }
    print_header(out, table);
    fputs(has_sentences ? ",notes\n" : "\n", out);
    for (size_t row = 0; row < table->row_count && !ferror(out); row++) {
        print_row(out, table, table_row(table, row));
        fputs(has_sentences ? "," : "", out);
        if (has_sentences && row == 0)
            print_sentences(out, document);
        fputc('\n', out);
    }
}
