/* A document as JSON. */
#include "report/json.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"
#include "report/formats.h"

enum {
    PART_ROWS = 1024,
    THREADS_MAX = 16
};

/* ---- Rows ---- */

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

static void put_group(struct json_writer *json, const struct table *table, const struct cell *cells,
                      const char *group)
{
    for (size_t i = 0; i < table_width(table); i++)
        if (table_column(table, i)->key && table_column(table, i)->group == group)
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

static void put_rows(struct json_writer *json, struct table *table, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++) {
        json_begin_object(json, NULL);
        put_row(json, table, row);
        json_end_object(json);
    }
}

/* ---- Long tables, of which several threads each write a part at a time ---- */

struct long_table {
    struct json_writer *json;
    const struct table *table;
    pthread_mutex_t mutex;
    pthread_cond_t has_advanced;
    size_t next_row; /* that no thread has begun */
    size_t written_rows;
};

static size_t claim_part(struct long_table *job)
{
    pthread_mutex_lock(&job->mutex);

    size_t first = job->next_row;
    job->next_row += PART_ROWS;
    pthread_mutex_unlock(&job->mutex);
    return first;
}

static void join_in_order(struct long_table *job, size_t first, const char *text, size_t size)
{
    pthread_mutex_lock(&job->mutex);
    while (job->written_rows != first)
        pthread_cond_wait(&job->has_advanced, &job->mutex);
    json_join(job->json, text, size);
    job->written_rows += PART_ROWS;
    pthread_cond_broadcast(&job->has_advanced);
    pthread_mutex_unlock(&job->mutex);
}

static void *write_parts(void *context)
{
    struct long_table *job = context;
    struct table table = table_copy(job->table);
    char *text = NULL;
    size_t size = 0;
    FILE *memory = must_have(open_memstream(&text, &size));

    for (size_t first; (first = claim_part(job)) < table.row_count;) {
        struct json_writer part = json_fork(job->json, memory, first > 0);

        rewind(memory);
        put_rows(&part, &table, first, MIN(first + PART_ROWS, table.row_count));
        json_flush(&part);
        if (fflush(memory) != 0 || ferror(memory))
            exit_for_lack_of_memory();
        join_in_order(job, first, text, size);
    }
    fclose(memory);
    free(text);
    table_free(&table);
    return NULL;
}

static void put_table(struct json_writer *json, struct table *table)
{
    struct long_table job = { json, table, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

    json_begin_array(json, table->key);
    if (table->fill_row && table->row_count > PART_ROWS)
        thread_pool_run(MIN(usable_cpu_count(), THREADS_MAX), write_parts, &job);
    else
        put_rows(json, table, 0, table->row_count);
    json_end_array(json);
}

/* ---- The document ---- */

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
    BUFFER_FOR_EACH (struct table *, table, &document->tables)
        put_table(&json, *table);
    report_put_sentences(&json, document);
    json_end_object(&json);
    json_finish(&json);
}
