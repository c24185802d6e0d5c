/* The tables of MPI's calls: by function, and also by rank, by site and by size. */
#include <math.h>
#include <stdlib.h>

#include "analysis/mpi/call_sums.h"
#include "analysis/stacks/columns.h"

enum {
    SCREEN_CALLS = 5,
    UNFINISHED_NAMED_MAX = 2
};

/* What tells a table's rows apart, besides the function's name. */
enum grouping {
    BY_NAME,
    BY_RANK,
    BY_SITE,
    BY_SIZE,
    GROUPING_COUNT
};

struct mpi_row {
    const struct label *name;
    const struct frame *site;
    const char *site_text;
    int number; /* the rank or the size class */
    uint64_t count;
    wide time_ns, bytes;
};

struct mpi_table {
    const struct mpi *mpi;
    enum grouping grouping;
    struct buffer rows;
};

struct mpi {
    const struct run *run;
    struct mpi_sums *ranks; /* by index */
    struct mpi_table tables[GROUPING_COUNT];
    wide inside_ns, start_ns, finish_ns;
    long double ranks_ns; /* the lengths of the ranks that have calls */
    bool is_estimate;
};

static bool open_mpi(void *state, struct run *run)
{
    struct mpi *self = state;

    if (!run->trace.has_mpi)
        return false;
    self->run = run;
    self->ranks = must_have(calloc(run->trace.rank_count, sizeof *self->ranks));
    return true;
}

static void take(void *state, const struct batch *batch)
{
    if (batch->rank)
        mpi_sums_take(&((struct mpi *)state)->ranks[batch->rank->index], batch);
}

static void marshal(void *state, struct peer *peer, const struct rank *rank)
{
    mpi_sums_marshal(&((struct mpi *)state)->ranks[rank->index], peer);
}

/* ---- Rows ---- */

/* Several addresses of one line are one site. */
static void add_to_table(struct mpi_table *table, struct id_map *indexes, const struct mpi_sum *sum)
{
    enum grouping grouping = table->grouping;
    bool is_of_calls = sum->size_class == OF_CALLS;
    struct mpi_row wanted = { sum->kind->slice_kind->name,
                              grouping == BY_SITE ? sum->kind->site : NULL,
                              .number = grouping == BY_RANK   ? sum->rank
                                        : grouping == BY_SIZE ? sum->size_class
                                                              : 0 };
    uintptr_t place = wanted.site ? (uintptr_t)wanted.site->location : 0;
    uint64_t key =
        id_mix(id_mix(id_mix(1, (uintptr_t)wanted.name), place), (uint32_t)wanted.number);
    size_t index = id_map_get_index(indexes, key);

    if (grouping == BY_SIZE && is_of_calls)
        return;
    if (index == SIZE_MAX) {
        index = BUFFER_COUNT(&table->rows, struct mpi_row);
        id_map_put_index(indexes, key, index);
        buffer_append(&table->rows, &wanted, sizeof wanted);
    }

    struct mpi_row *row = BUFFER_ITEMS(&table->rows, struct mpi_row) + index;
    row->bytes += sum->bytes;
    if (is_of_calls || grouping == BY_SIZE) {
        row->count += sum->count;
        row->time_ns += sum->time_ns;
    }
}

static int compare_by_name(const void *left, const void *right)
{
    const struct mpi_row *a = left;
    const struct mpi_row *b = right;

    if (a->name != b->name)
        return compare_labels(a->name, b->name);
    if (a->site && b->site)
        return compare_locations(a->site->location, b->site->location);
    return a->site != b->site ? COMPARE(!a->site, !b->site) : COMPARE(a->number, b->number);
}

static int compare_by_time(const void *left, const void *right)
{
    const struct mpi_row *a = left;
    const struct mpi_row *b = right;

    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : compare_by_name(a, b);
}

static bool is_start_or_finish(const struct mpi_sum *sum)
{
    return sum->kind->role == ROLE_OF_START || sum->kind->role == ROLE_OF_FINISH;
}

static void make_rows(struct mpi *self, struct mpi_table *table, struct document *document)
{
    bool is_by_time = table->grouping == BY_NAME || table->grouping == BY_SITE;
    struct id_map indexes = { 0 };

    for (size_t i = 0; i < self->run->trace.rank_count; i++)
        BUFFER_FOR_EACH (const struct mpi_sum, sum, &self->ranks[i].sums)
            if (!is_start_or_finish(sum))
                add_to_table(table, &indexes, sum);
    id_map_free(&indexes);
    BUFFER_FOR_EACH (struct mpi_row, row, &table->rows)
        row->site_text = describe_call_site(document, row->site);
    buffer_sort(&table->rows, sizeof(struct mpi_row),
                is_by_time ? compare_by_time : compare_by_name);
}

static void put_site(struct table *table, const struct mpi_row *row)
{
    const struct location *location = row->site ? row->site->location : NULL;

    table_put(table, column("site", "at"), text_cell(row->site_text));
    table_put(table, minor_column("function", "in"),
              label_cell(location ? location->function->name : NULL));
    table_put(table, column("file", NULL), label_cell(location ? location->file : NULL));
    table_put(table, column("line", NULL),
              location && location->line ? number_cell(location->line, STYLE_ID) : empty_cell());
}

static void fill_row(struct table *table, size_t index)
{
    const struct mpi_table *source = table->source;
    const struct mpi_row *row = BUFFER_ITEMS(&source->rows, struct mpi_row) + index;
    bool is_estimate = source->mpi->is_estimate;
    struct cell bytes = unit_cell((long double)row->bytes, "bytes");

    table_put(table, name_column("name", "name"), label_cell(row->name));
    if (source->grouping == BY_RANK)
        table_put(table, name_column("rank", "rank"), number_cell(row->number, STYLE_ID));
    if (source->grouping == BY_SITE)
        put_site(table, row);
    if (source->grouping == BY_SIZE)
        table_put(table, name_column("up_to", "size up to"),
                  number_cell(row->number ? ldexpl(1, row->number - 1) : 0, STYLE_NUMBER));
    table_put(table,
              source->grouping == BY_SIZE ? column("count", "count") : column("calls", "calls"),
              estimate_if(is_estimate, number_cell(row->count, STYLE_NUMBER)));
    table_put(table, column("time", "time"),
              estimate_if(is_estimate, time_cell((long double)row->time_ns)));
    if (source->grouping == BY_NAME)
        table_put(
            table, (struct column){ "share", "share", .role = ROLE_DETAIL },
            estimate_if(is_estimate, number_cell((long double)row->time_ns / source->mpi->ranks_ns,
                                                 STYLE_SHARE)));
    table_put(table, column("bytes", "bytes"), estimate_if(is_estimate, bytes));
}

/* ---- The whole ---- */

static void add_up(struct mpi *self, const struct trace *trace)
{
    for (size_t i = 0; i < trace->rank_count; i++) {
        const struct rank *rank = trace->ranks[i];

        self->ranks_ns += rank->has_mpi ? rank->end_ns - rank->begin_ns : 0;
        self->is_estimate |= self->ranks[i].has_totals && trace_has_window(trace);
        BUFFER_FOR_EACH (const struct mpi_sum, sum, &self->ranks[i].sums) {
            wide *total_ns = sum->kind->role == ROLE_OF_START    ? &self->start_ns
                             : sum->kind->role == ROLE_OF_FINISH ? &self->finish_ns
                                                                 : &self->inside_ns;

            *total_ns += sum->size_class == OF_CALLS ? sum->time_ns : 0;
        }
    }
}

static void finish(void *state, struct run *run)
{
    struct mpi *self = state;

    add_up(self, &run->trace);
    for (size_t i = 0; i < run->trace.rank_count; i++)
        run->waiting.has_unfinished_call |= self->ranks[i].unfinished != NULL;
}

/* If the rank was killed, nothing may be known after the call's beginning. */
static const char *describe_length(struct document *document, int64_t time_ns)
{
    if (time_ns == 0)
        return "";
    return DOCUMENT_TEXT(document, ", which had not returned after %s",
                         cell_describe(time_cell(time_ns)).text);
}

/* In a deadlock, these say where each rank is stuck. */
static void describe_unfinished(const struct mpi *self, struct run *run)
{
    struct document *document = &run->document;
    size_t count = 0;

    for (size_t i = 0; i < run->trace.rank_count; i++) {
        const struct call_kind *call = self->ranks[i].unfinished;
        const char *site = call ? describe_call_site(document, call->site) : NULL;

        if (call && count++ < UNFINISHED_NAMED_MAX) {
            ADD_FINDING(document, "Rank %d ended within %s%s%s%s.", run->trace.ranks[i]->number,
                        call->slice_kind->name->text, site ? " at " : "", site ? site : "",
                        describe_length(document, self->ranks[i].unfinished_ns));
            LOCATE_FINDING(document, .name = call->slice_kind->name->text,
                           .track = run->trace.ranks[i]->track,
                           .begin_ns = run->trace.ranks[i]->end_ns - self->ranks[i].unfinished_ns,
                           .end_ns = run->trace.ranks[i]->end_ns);
        }
    }
    if (count > UNFINISHED_NAMED_MAX)
        ADD_FINDING(document, "%zu more rank%s ended within MPI.", count - UNFINISHED_NAMED_MAX,
                    plural(count - UNFINISHED_NAMED_MAX));
}

static void describe(void *state, struct run *run)
{
    static const struct table tables[GROUPING_COUNT] = {
        [BY_NAME] = { "mpi", "MPI", SCREEN_CALLS },
        [BY_RANK] = { "mpi_by_rank", "MPI by rank", 0, TABLE_LISTING },
        [BY_SITE] = { "mpi_by_site", "MPI by call site", 0, TABLE_LISTING, .is_never_split = true },
        [BY_SIZE] = { "mpi_by_size", "MPI by size in bytes", 0, TABLE_LISTING },
    };
    struct mpi *self = state;
    struct document *document = &run->document;
    struct cell inside = time_cell((long double)self->inside_ns);
    struct cell start = time_cell((long double)self->start_ns);
    struct cell end = time_cell((long double)self->finish_ns);

    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        struct table table = tables[grouping];

        self->tables[grouping] = (struct mpi_table){ self, grouping };
        make_rows(self, &self->tables[grouping], document);
        table.row_count = BUFFER_COUNT(&self->tables[grouping].rows, struct mpi_row);
        table.fill_row = fill_row;
        if (grouping == BY_NAME || grouping == BY_RANK)
            table.subject = subject_of_slices(CATEGORY_MPI);
        table.source = &self->tables[grouping];
        if (grouping == BY_NAME)
            table.footer = DOCUMENT_TEXT(
                document, "In all %s; besides, %s to start MPI and %s to finish it.",
                cell_describe(inside).text, cell_describe(start).text, cell_describe(end).text);
        document_add_table(document, table);
    }
    document_add_fact(document, "mpi_time", estimate_if(self->is_estimate, inside));
    document_add_fact(document, "mpi_start_time", start);
    document_add_fact(document, "mpi_finish_time", end);
    describe_unfinished(self, run);
}

static void close_mpi(void *state)
{
    struct mpi *self = state;

    for (size_t i = 0; i < self->run->trace.rank_count; i++) {
        buffer_free(&self->ranks[i].sums);
        id_map_free(&self->ranks[i].indexes);
    }
    for (size_t i = 0; i < GROUPING_COUNT; i++)
        buffer_free(&self->tables[i].rows);
    free(self->ranks);
}

const struct analysis mpi_analysis = {
    sizeof(struct mpi), open_mpi, take, finish, describe, close_mpi, .marshal = marshal
};
