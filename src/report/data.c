/* A report for programs. A sum that lacks some of its parts is no value, so it is given apart. */
#include "base/containers/put.h"
#include "base/escape.h"
#include "report/formats.h"

/* The keys of a group may be those of another too. */
static const char *unique_name(const struct heading *heading)
{
    return heading->group ? heading->title : heading->key;
}

/* ---- JSON ---- */

static void print_key(FILE *out, const char *key, size_t *count)
{
    fputs((*count)++ ? ", " : "", out);
    write_json_string(out, key);
    fputs(": ", out);
}

static void print_members(FILE *out, const struct sheet *sheet, size_t row, const char *group,
                          size_t *count)
{
    for (size_t i = 0; i < sheet_width(sheet); i++) {
        const struct heading *heading = sheet_heading(sheet, i);
        const struct cell *cell = sheet_cell(sheet, row, i);

        if (!heading->key)
            continue;
        if (heading->group && group ? strcmp(heading->group, group) != 0 : heading->group != group)
            continue;
        print_key(out, heading->key, count);
        if (cell->text)
            write_json_string(out, cell->text);
        else if (!cell_has_value(*cell))
            fputs("null", out);
        else if (cell->style == STYLE_TRUTH)
            fputs(cell->number != 0 ? "true" : "false", out);
        else
            print_number(out, cell->number);
    }
}

static void print_doubts(FILE *out, const struct sheet *sheet, size_t row, enum certainty certainty)
{
    size_t count = 0;

    for (size_t i = 0; i < sheet_width(sheet); i++) {
        if (sheet_cell(sheet, row, i)->certainty != certainty)
            continue;
        if (count == 0)
            fprintf(out, ", \"%s\": {", certainty == CELL_PARTIAL ? "partial" : "estimated");
        print_key(out, unique_name(sheet_heading(sheet, i)), &count);
        print_number(out, sheet_cell(sheet, row, i)->number);
    }
    fputs(count ? "}" : "", out);
}

static void print_row(FILE *out, const struct sheet *sheet, size_t row)
{
    size_t count = 0;

    print_members(out, sheet, row, NULL, &count);
    for (const char *const *group = sheet->groups; *group; group++) {
        print_key(out, *group, &count);
        fputc('{', out);
        print_members(out, sheet, row, *group, &(size_t){ 0 });
        fputc('}', out);
    }
    print_doubts(out, sheet, row, CELL_ESTIMATED);
    print_doubts(out, sheet, row, CELL_PARTIAL);
}

void print_json_texts(FILE *out, const char *key, const struct buffer *texts)
{
    fprintf(out, ",\n \"%s\": [", key);
    BUFFER_FOR_EACH (const char *, text, texts) {
        fputs((const char *)text == texts->bytes ? "" : ", ", out);
        write_json_string(out, *text);
    }
    fputc(']', out);
}

void print_document_json(FILE *out, const struct document *document)
{
    fputc('{', out);
    print_row(out, &document->facts, 0);
    BUFFER_FOR_EACH (struct sheet *, sheet, &document->sheets) {
        fprintf(out, ",\n \"%s\": [", (*sheet)->key);
        for (size_t row = 0; row < (*sheet)->row_count; row++) {
            fputs(row ? ",\n  {" : "\n  {", out);
            print_row(out, *sheet, row);
            fputc('}', out);
        }
        fputc(']', out);
    }
    print_json_texts(out, "findings", &document->findings);
    print_json_texts(out, "notes", &document->notes);
    fputs("}\n", out);
}

/* ---- CSV ---- */

static void print_csv_doubts(FILE *out, const struct sheet *sheet, size_t row)
{
    struct buffer note = { 0 };

    for (size_t i = 0; i < sheet_width(sheet); i++) {
        const struct cell *cell = sheet_cell(sheet, row, i);
        const char *name = unique_name(sheet_heading(sheet, i));

        if (cell->certainty == CELL_ESTIMATED)
            put_format(&note, "%san estimate: %s", note.length ? "; " : "", name);
        if (cell->certainty == CELL_PARTIAL)
            put_format(&note, "%smore than %.15Lg: %s", note.length ? "; " : "", cell->number,
                       name);
    }
    put_char(&note, '\0');
    write_csv_field(out, note.bytes);
    buffer_free(&note);
}

void print_sheet_csv(FILE *out, const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet_width(sheet); i++) {
        if (!sheet_heading(sheet, i)->key)
            continue;
        write_csv_field(out, unique_name(sheet_heading(sheet, i)));
        fputc(',', out);
    }
    fputs(sheet->row_count ? "doubts\n" : "", out);
    for (size_t row = 0; row < sheet->row_count; row++) {
        for (size_t i = 0; i < sheet_width(sheet); i++) {
            const struct cell *cell = sheet_cell(sheet, row, i);

            if (!sheet_heading(sheet, i)->key)
                continue;
            if (cell->text)
                write_csv_field(out, cell->text);
            else if (cell_has_value(*cell))
                print_number(out, cell->number);
            fputc(',', out);
        }
        print_csv_doubts(out, sheet, row);
        fputc('\n', out);
    }
}
