#include "report/contents.h"

static size_t count_hosts(const struct trace *trace)
{
    struct id_map hosts = { 0 };

    for (struct rank **rank = trace->ranks; rank < trace->ranks + trace->rank_count; rank++)
        if ((*rank)->host)
            id_map_put(&hosts, (uintptr_t)(*rank)->host, *rank);

    size_t count = hosts.used;
    id_map_free(&hosts);
    return count;
}

const char *describe_extent(struct document *document, const struct totals *totals)
{
    const struct trace *trace = &totals->summary->trace;
    size_t rank_count = trace->rank_count;
    size_t host_count = count_hosts(trace);
    const char *extent =
        totals->lacks_nesting ? " in the longest region" : " in the busiest thread's regions";

    return DOCUMENT_TEXT(document, "%zu rank%s%s, %s%s%s", rank_count, rank_count == 1 ? "" : "s",
                         host_count > 1 ? DOCUMENT_TEXT(document, " on %zu hosts", host_count) : "",
                         cell_describe(time_cell((long double)totals->elapsed_ns)).text,
                         !trace->has_times ? extent : "",
                         trace->is_partial ? "; PART OF THE RUN IS MISSING" : "");
}

static void describe_notes(struct document *document, const struct trace *trace)
{
    BUFFER_FOR_EACH (struct note *, each, &trace->notes) {
        const struct note *note = *each;

        if (note->is_printed)
            continue;
        if (note->first_rank == NO_RANK || note->rank_count == trace->rank_count)
            SAY(document, notes, "Note: %s", note->text->text);
        else if (note->rank_count == 1)
            SAY(document, notes, "Note on rank %d: %s", note->first_rank, note->text->text);
        else
            SAY(document, notes, "Note on rank %d and %zu more: %s", note->first_rank,
                note->rank_count - 1, note->text->text);
    }
}

static void describe_failures(struct document *document, const struct trace *trace)
{
    const struct rank *first = NULL;
    size_t count = 0;

    for (struct rank **rank = trace->ranks; rank < trace->ranks + trace->rank_count; rank++)
        if ((*rank)->exit_status != 0 && count++ == 0)
            first = *rank;
    if (first)
        SAY(document, findings, "The command ended with status %d on rank %d%s.",
            first->exit_status, first->number,
            count > 1 ? DOCUMENT_TEXT(document, ", and failed on %zu more", count - 1) : "");
}

void describe_run(struct document *document, const struct totals *totals, const char *input)
{
    const struct summary *summary = totals->summary;
    const struct trace *trace = &summary->trace;
    struct sheet *facts = &document->facts;
    const char *command = trace->command ? trace->command->text : NULL;

    document->title =
        DOCUMENT_TEXT(document, "%s: %.60s%s", input, command ? command : trace->format_title,
                      command && strlen(command) > 60 ? "..." : "");
    size_t rank_count = trace->rank_count;

    document->subtitle = describe_extent(document, totals);
    sheet_put(facts, heading("kind", NULL), text_cell(trace->format));
    sheet_put(facts, heading("command", NULL), text_cell(command));
    sheet_put(facts, heading("rank_count", NULL), number_cell(rank_count, STYLE_NUMBER));
    sheet_put(facts, heading("elapsed", NULL), cell_if(trace->has_times, time_cell(trace->end_ns)));
    sheet_put(facts, heading("complete", NULL), number_cell(!trace->is_partial, STYLE_TRUTH));
    if (trace->has_tasks)
        sheet_put(facts, heading("critical_time", NULL), time_cell(summary->critical_ns));
    sheet_end_row(facts);

    describe_failures(document, trace);
    describe_regions(document, totals);
    if (trace->has_counters)
        describe_samples(document, totals);
    if (trace->has_tasks)
        describe_tasks(document, totals);
    describe_notes(document, trace);
}
