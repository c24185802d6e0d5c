/* The tables of what a recording has sampled: of the whole run, and of each rank. */
#include <stdlib.h>

#include "base/log.h"
#include "report/contents.h"
#include "report/derived.h"

enum {
    SCREEN_TOTALS = 12,
    SCREEN_RANKS = 8 /* where there are no regions to show */
};

static void put_total(struct sheet *sheet, const char *name, struct sampled sampled,
                      const char *unit, const char *nature)
{
    bool shows_unit = !sampled.value.unit && *unit;

    sheet_put(sheet, (struct heading){ "name", "name", .is_never_cut = true }, text_cell(name));
    sheet_put(sheet, heading("value", "value"), sampled.value);
    sheet_put(sheet, heading("unit", NULL), text_cell(unit));
    sheet_put(sheet, heading(NULL, "unit"), text_cell(shows_unit ? unit : NULL));
    sheet_put(sheet, heading("highest", "highest"), sampled.highest);
    sheet_put(sheet, heading("nature", "nature"), text_cell(nature));
    sheet_end_row(sheet);
}

static const char *nature_of(const struct counter *counter)
{
    if (counter->is_gauge)
        return "mean level";
    return counter->is_machine_wide ? "machine-wide" : NULL;
}

/* Gives the counters that are sums. */
static void describe_totals(struct document *document, const struct summary *summary,
                            struct buffer *summed)
{
    const struct trace *trace = &summary->trace;
    struct sheet *sheet =
        document_add_sheet(document, (struct sheet){ "totals", "Whole run", SCREEN_TOTALS });
    struct sampled *sampled = sum_all_samples(summary);
    struct cell *values =
        must_have(calloc(BUFFER_COUNT(&trace->counters, void *) + 1, sizeof *values));
    struct buffer derived = { 0 };

    BUFFER_FOR_EACH (const struct counter *, each, &trace->counters) {
        const struct counter *counter = *each;

        values[counter->index] = sampled[counter->index].value;
        if (values[counter->index].certainty == CELL_EMPTY)
            continue;
        put_total(sheet, counter->name->text, sampled[counter->index], counter->unit->text,
                  nature_of(counter));
        if (!counter->is_gauge)
            BUFFER_ADD(summed, const struct counter *, counter);
    }
    find_derived(&derived, trace, summed);
    BUFFER_FOR_EACH (const struct derived, each, &derived)
        put_total(sheet, each->name, (struct sampled){ derived_cell(each, values, trace->end_ns) },
                  each->unit, NULL);
    buffer_free(&derived);
    free(values);
    free(sampled);
}

static void put_rank(struct sheet *sheet, const struct rank *rank, const struct buffer *summed,
                     const struct sampled *sampled)
{
    sheet_put(sheet, heading("rank", "rank"), number_cell(rank->number, STYLE_ID));
    sheet_put(sheet, heading("host", "host"), text_cell(rank->host->text));
    sheet_put(sheet, heading("start", "start"), time_cell(rank->begin_ns));
    sheet_put(sheet, heading("time", "time"), time_cell(rank->end_ns - rank->begin_ns));
    sheet_put(sheet, heading("exit_status", "status"),
              cell_if(rank->has_exit_status, number_cell(rank->exit_status, STYLE_ID)));
    BUFFER_FOR_EACH (const struct counter *, counter, summed) {
        const char *name = (*counter)->name->text;

        if (!(*counter)->is_machine_wide)
            sheet_put(sheet, (struct heading){ name, name, "events" },
                      sampled[(*counter)->index].value);
    }
    sheet_end_row(sheet);
}

void describe_samples(struct document *document, const struct totals *totals)
{
    const struct summary *summary = totals->summary;
    const struct trace *trace = &summary->trace;
    struct buffer summed = { 0 };
    struct buffer of_ranks = { 0 };
    size_t first = 0;

    describe_totals(document, summary, &summed);

    bool is_shown = totals->regions.length == 0 && trace->rank_count > 1;
    struct sheet *sheet = document_add_sheet(
        document, (struct sheet){ "ranks", "Ranks", is_shown ? SCREEN_RANKS : 0, { "events" } });

    /* They are in the order of the ranks. */
    BUFFER_FOR_EACH (struct sampling *, sampling, &summary->profile.samplings)
        if (!(*sampling)->counter->is_machine_wide)
            BUFFER_ADD(&of_ranks, struct sampling *, *sampling);
    buffer_reserve(&of_ranks, 0);
    for (struct rank **rank = trace->ranks; rank < trace->ranks + trace->rank_count; rank++) {
        struct sampling **own = BUFFER_ITEMS(&of_ranks, struct sampling *) + first;
        size_t count = 0;

        while (first + count < BUFFER_COUNT(&of_ranks, void *) &&
               own[count]->track == (*rank)->track)
            count++;
        first += count;

        struct sampled *sampled = sum_samples(summary, own, count, 1);
        put_rank(sheet, *rank, &summed, sampled);
        free(sampled);
    }
    buffer_free(&of_ranks);
    buffer_free(&summed);
}
