#include "report/sqlite/slices.h"

#include <sys/param.h>

enum {
    ID,
    PARENT,
    DEPTH,
    RANK,
    TRACK,
    NAME,
    CATEGORY,
    START,
    END,
    DURATION,
    CALLS,
    CLIPPED,
    JOB,
    BYTES,
    FOOTPRINT,
    COLUMN_COUNT
};

static const struct sql_column columns[COLUMN_COUNT + 1] = {
    [ID] = { "id", SQL_KEY },
    [PARENT] = { "parent", SQL_INTEGER },
    [DEPTH] = { "depth", SQL_INTEGER },
    [RANK] = { "rank", SQL_INTEGER },
    [TRACK] = { "track", SQL_INTEGER },
    [NAME] = { "name", SQL_TEXT },
    [CATEGORY] = { "category", SQL_TEXT },
    [START] = { "start_ns", SQL_INTEGER },
    [END] = { "end_ns", SQL_INTEGER },
    [DURATION] = { "duration_ns", SQL_INTEGER },
    [CALLS] = { "calls", SQL_INTEGER },
    [CLIPPED] = { "clipped", SQL_INTEGER },
    [JOB] = { "job", SQL_INTEGER },
    [BYTES] = { "bytes", SQL_INTEGER },
    [FOOTPRINT] = { "footprint", SQL_INTEGER },
};

static const size_t argument_columns[] = {
    [ARGUMENT_CALLS] = CALLS,
    [ARGUMENT_JOB] = JOB,
    [ARGUMENT_BYTES] = BYTES,
    [ARGUMENT_FOOTPRINT] = FOOTPRINT,
};
_Static_assert(LENGTH(argument_columns) == ARGUMENT_KEY_COUNT, "each argument has a column");

static const char *const category_names[] = {
    [CATEGORY_REGION] = "region", [CATEGORY_TASK] = "task",
    [CATEGORY_IDLE] = "idle",     [CATEGORY_OVERHEAD] = "overhead",
    [CATEGORY_SETUP] = "setup",   [CATEGORY_PARALLEL] = "parallel",
    [CATEGORY_MPI] = "mpi",       [CATEGORY_WAITING] = "waiting",
    [CATEGORY_GPU] = "gpu",       [CATEGORY_GPU_CALL] = "gpu_call",
};
_Static_assert(LENGTH(category_names) == CATEGORY_COUNT, "each category has a name");

struct numbered_slice {
    const struct slice *slice; /* NULL until it has ended */
    int64_t id, parent_id, track_id;
};

/* Each is 0 until it is needed. */
struct count_columns {
    size_t value, estimate;
};

/* ---- One row ---- */

static struct count_columns *columns_of(struct slice_table *self, const struct counter *counter)
{
    return BUFFER_AT(&self->count_columns, struct count_columns, counter->index);
}

static void add_count_columns(struct slice_table *self, const struct argument *count)
{
    const char *name = count->counter->name->text;
    struct count_columns *places = columns_of(self, count->counter);
    enum sql_type type = sql_count_type(count->counter);

    if (!places->value)
        places->value = sql_table_add_column(&self->table, "events", name, type);
    if (!places->estimate && count->is_estimate)
        places->estimate = sql_table_add_column(&self->table, "estimated", name, type);
}

static void put_count(struct slice_table *self, struct sql_value *row, const struct argument *count)
{
    const struct count_columns *places = columns_of(self, count->counter);

    if (places->value == NO_COLUMN || (count->is_estimate && places->estimate == NO_COLUMN))
        return;
    row[places->value] = sql_count(count->counter, count->value);
    if (count->is_estimate)
        row[places->estimate] = row[places->value];
}

static void add_row(struct slice_table *self, const struct rank *rank,
                    const struct numbered_slice *numbered)
{
    const struct slice *slice = numbered->slice;
    const struct argument *end = slice->arguments + slice->argument_count;
    unsigned flags = slice->entry.flags;
    bool has_ended = !(flags & ENTRY_UNFINISHED);
    /* The last part has the counts of all parts, of which a window may have left some out. */
    bool has_counts = !(flags & ENTRY_PART && trace_has_window(rank->trace));
    /* Its length is then not that of its calls, which were not timed one by one. */
    bool is_sum = !(flags & ENTRY_PART) && slice_argument(slice, ARGUMENT_CALLS);

    if (is_sum && !self->estimated_duration)
        self->estimated_duration =
            sql_table_add_column(&self->table, "estimated", columns[DURATION].name, SQL_INTEGER);
    for (const struct argument *argument = slice->arguments; argument < end; argument++)
        if (argument->key == ARGUMENT_COUNT)
            add_count_columns(self, argument);

    struct sql_value *row = sql_table_add_row(&self->table);
    /* For NULL, SQLite takes the next id, and need not search for the row's place. */
    row[ID] = sql_if(numbered->id != self->highest_written_id + 1, sql_integer(numbered->id));
    self->highest_written_id = MAX(self->highest_written_id, numbered->id);
    row[PARENT] = sql_if(numbered->parent_id, sql_integer(numbered->parent_id));
    row[DEPTH] = sql_integer(slice->depth);
    row[RANK] = sql_rank(rank);
    row[TRACK] = sql_integer(numbered->track_id);
    row[NAME] = sql_label(slice->kind->name);
    row[CATEGORY] = sql_text(category_names[slice->kind->category]);
    row[START] = sql_if(rank->trace->has_times, sql_integer(slice->begin_ns));
    row[END] = sql_if(rank->trace->has_times, sql_integer(slice->entry.time_ns));
    row[DURATION] = sql_if(has_ended, sql_integer(MAX(slice->entry.time_ns - slice->begin_ns, 0)));
    if (is_sum && self->estimated_duration != NO_COLUMN)
        row[self->estimated_duration] = row[DURATION];
    row[CALLS] = sql_integer(has_ended);
    row[CLIPPED] = sql_integer((flags & ENTRY_CLIPPED) != 0);
    for (const struct argument *argument = slice->arguments; argument < end; argument++) {
        if (argument->key != ARGUMENT_COUNT)
            row[argument_columns[argument->key]] = sql_integer(argument->value);
        else if (has_counts)
            put_count(self, row, argument);
    }
}

/* ---- A batch ---- */

static int64_t pop_id(struct buffer *ids)
{
    return *BUFFER_POP(ids, int64_t);
}

static int64_t innermost_id(const struct buffer *ids)
{
    return ids->length > 0 ? BUFFER_ITEMS(ids, int64_t)[BUFFER_COUNT(ids, int64_t) - 1] : 0;
}

/* A slice gets its id as it begins, for those inside it to refer to. SQLite is fastest with rising
 * ids, so the rows wait for the end of the batch. */
void slice_table_take(struct slice_table *slices, struct track_ids *tracks,
                      const struct batch *batch)
{
    int64_t first_id = slices->last_id + 1;

    slices->begun.length = 0;
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        if (entry->kind != ENTRY_SLICE_BEGIN && entry->kind != ENTRY_SLICE)
            continue;

        int64_t track = track_id(tracks, batch->tracks[entry->track]);
        struct buffer *open_ids = BUFFER_AT(&slices->open_ids, struct buffer, (size_t)track);
        if (entry->kind == ENTRY_SLICE_BEGIN) {
            BUFFER_ADD(open_ids, int64_t, ++slices->last_id);
            BUFFER_ADD(&slices->begun, struct numbered_slice, NULL);
            continue;
        }

        int64_t id = pop_id(open_ids);
        struct numbered_slice ended = { (const struct slice *)entry, id, innermost_id(open_ids),
                                        track };
        if (id >= first_id)
            BUFFER_ITEMS(&slices->begun, struct numbered_slice)[id - first_id] = ended;
        else
            add_row(slices, batch->rank, &ended);
    }
    BUFFER_FOR_EACH (const struct numbered_slice, numbered, &slices->begun)
        if (numbered->slice)
            add_row(slices, batch->rank, numbered);
}

void slice_table_open(struct slice_table *slices, struct database *database)
{
    *slices = (struct slice_table){ 0 };
    sql_table_open(&slices->table, database, "slices", columns);
}

void slice_table_close(struct slice_table *slices)
{
    sql_table_close(&slices->table);
    BUFFER_FOR_EACH (struct buffer, ids, &slices->open_ids)
        buffer_free(ids);
    buffer_free(&slices->open_ids);
    buffer_free(&slices->begun);
    buffer_free(&slices->count_columns);
}
