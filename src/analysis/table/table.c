#include "analysis/table/table.h"

void table_end_row(struct table *table)
{
    table->row_count++;
    table->knows_columns = true;
}

void table_free(struct table *table)
{
    buffer_free(&table->columns);
    buffer_free(&table->cells);
    buffer_free(&table->scratch);
}

struct table table_copy(const struct table *table)
{
    struct table copy = *table;

    copy.columns = copy.cells = copy.scratch = (struct buffer){ 0 };
    buffer_append(&copy.columns, table->columns.bytes, table->columns.length);
    return copy;
}

size_t table_name_count(const struct table *table)
{
    size_t count = 0;

    while (count < table_width(table) && table_column(table, count)->role == ROLE_NAME)
        count++;
    return count;
}

const struct cell *table_row(struct table *table, size_t row)
{
    if (!table->fill_row)
        return &BUFFER_ITEMS(&table->cells, struct cell)[row * table_width(table)];
    table->cells.length = 0;
    table->fill_row(table, row);
    table->knows_columns = true;
    return BUFFER_ITEMS(&table->cells, struct cell);
}
