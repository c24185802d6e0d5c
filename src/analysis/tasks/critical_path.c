/* The table of the tasks on the critical path. */
#include "analysis/analysis.h"
#include "analysis/tasks/columns.h"
#include "analysis/tasks/graph.h"
#include "analysis/timeline/timeline.h"

struct critical_path {
    struct buffer tasks; /* const struct graph_task * */
    int64_t length_ns;
};

static bool open_path(void *state, struct run *run)
{
    (void)state;
    return run->trace.has_tasks;
}

static void finish(void *state, struct run *run)
{
    struct critical_path *self = state;

    self->length_ns = graph_list_critical_path(&run->graph, &run->trace, &self->tasks);
    run->profile.has_critical_path = true;
    BUFFER_FOR_EACH (const struct graph_task *, each, &self->tasks) {
        const struct graph_task *task = *each;

        run->profile.by_kind[task->kind->number].critical_ns += task->end_ns - task->start_ns;
        if (run->document.timeline)
            timeline_mark_critical(run->document.timeline, task->track, task->start_ns,
                                   task->end_ns);
    }
}

static void fill_row(struct table *table, size_t row)
{
    const struct critical_path *self = table->source;
    const struct graph_task *task = BUFFER_ITEMS(&self->tasks, const struct graph_task *)[row];

    put_task(table, task->kind, task->job, task->track, task->start_ns,
             task->end_ns - task->start_ns);
}

static void describe(void *state, struct run *run)
{
    struct critical_path *self = state;
    struct document *document = &run->document;
    size_t count = BUFFER_COUNT(&self->tasks, void *);
    long double elapsed_ns = (long double)run->profile.elapsed_ns;

    document_add_fact(document, "critical_time", time_cell(self->length_ns));
    document_add_table(document,
                       (struct table){ "critical_path", "Critical path", .use = TABLE_LISTING,
                                       .row_count = count, .fill_row = fill_row, .source = self });
    if (count > 0 && elapsed_ns > 0) {
        ADD_FINDING(document,
                    "The critical path has %s task%s and takes %s, which is %s of the run.",
                    cell_describe(number_cell(count, STYLE_NUMBER)).text, plural(count),
                    cell_describe(time_cell(self->length_ns)).text,
                    cell_describe(number_cell(self->length_ns / elapsed_ns, STYLE_SHARE)).text);
        LOCATE_FINDING(document, PLACE_OF_PATH);
    }
}

static void close_path(void *state)
{
    struct critical_path *self = state;

    buffer_free(&self->tasks);
}

const struct analysis critical_path_analysis = {
    sizeof(struct critical_path), open_path, NULL, finish, describe, close_path
};
