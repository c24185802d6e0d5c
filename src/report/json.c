/* A document as JSON. */
#include "report/json.h"

#include "report/formats.h"

static void put_cell(struct json_writer *json, const char *key, const struct cell *cell)
{
    if (cell->text)
        json_put_string(json, key, cell->text);
    else if (!cell_has_value(*cell))
        json_put_null(json, key);
    else if (cell->style == STYLE_BOOL)
        json_put_bool(json, key, cell->number != 0);
    else
        json_put_number(json, key, cell->number);
}

static bool is_in_group(const struct column *column, const char *group)
{
    return column->group == group || (column->group && group && strcmp(column->group, group) == 0);
}

static void put_group(struct json_writer *json, const struct table *table, const struct cell *cells,
                      const char *group)
{
    for (size_t i = 0; i < table_width(table); i++)
        if (table_column(table, i)->key && is_in_group(table_column(table, i), group))
            put_cell(json, table_column(table, i)->key, &cells[i]);
}

/* An object with the numbers that have that certainty, if there are any. */
static void put_doubts(struct json_writer *json, const struct table *table,
                       const struct cell *cells, enum certainty certainty, const char *key)
{
    size_t count = 0;

    for (size_t i = 0; i < table_width(table); i++) {
        if (cells[i].certainty != certainty || !table_column(table, i)->key)
            continue;
        if (count++ == 0)
            json_begin_object(json, key);
        json_put_number(json, column_unique_name(table_column(table, i)), cells[i].number);
    }
    if (count > 0)
        json_end_object(json);
}

static void put_row(struct json_writer *json, struct table *table, size_t row)
{
    const struct cell *cells = table_row(table, row);

    put_group(json, table, cells, NULL);
    for (const char *const *group = table->groups; group && *group; group++) {
        json_begin_object(json, *group);
        put_group(json, table, cells, *group);
        json_end_object(json);
    }
    put_doubts(json, table, cells, CELL_ESTIMATED, "estimated");
    put_doubts(json, table, cells, CELL_PARTIAL, "partial");
}

void report_put_sentences(struct json_writer *json, const struct document *document)
{
    json_begin_array(json, "findings");
    BUFFER_FOR_EACH (const char *, finding, &document->findings)
        json_put_string(json, NULL, *finding);
    json_end_array(json);
    json_begin_array(json, "notes");
    BUFFER_FOR_EACH (const struct note_line, note, &document->notes)
        json_put_string(json, NULL, note->text);
    json_end_array(json);
}

void report_print_json(FILE *out, struct document *document, const struct print_options *options)
{
    struct json_writer json = { out, .line_levels = 2, .indent = 1 };

    (void)options;
    json_begin_object(&json, NULL);
    put_row(&json, &document->facts, 0);
    BUFFER_FOR_EACH (struct table *, table, &document->tables) {
        json_begin_array(&json, (*table)->key);
        for (size_t row = 0; row < (*table)->row_count && !ferror(out); row++) {
            json_begin_object(&json, NULL);
            put_row(&json, *table, row);
            json_end_object(&json);
        }
        json_end_array(&json);
    }
    report_put_sentences(&json, document);
    json_end_object(&json);
    json_finish(&json);
}
