/* The tables of regions or codelets, and the imbalance that stands out. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "report/contents.h"
#include "report/derived.h"

enum {
    SCREEN_REGIONS = 10
};

/* An imbalance is told of if it is that large, and costs that share of the run. */
static const double IMBALANCE_MIN = 0.2, COST_MIN = 0.05;

struct listing {
    struct document *document;
    const struct totals *totals;
    const struct trace *trace;
    struct buffer derived;
    struct cell *values; /* by counter */
};

/* The slowest of some ranks or threads. */
struct straggler {
    const struct total *total; /* NULL if there is just one */
    long double time_ns, mean_ns;
    long double cost_ns; /* of the run's time, in this region and not in those inside it */
};

static struct cell imbalance_cell(struct straggler straggler)
{
    return cell_if(straggler.total && straggler.mean_ns > 0,
                   number_cell(straggler.time_ns / straggler.mean_ns - 1, STYLE_CHANGE));
}

static long double own_ns(const struct total *total)
{
    return (long double)total_amount(total, TIME_AMOUNT).exclusive;
}

/* A rank that never enters the region is the fastest. */
static struct straggler slowest_rank(const struct listing *listing, const struct region *region)
{
    const struct total *ranks = region_ranks(listing->totals, region);
    const struct total *slowest = ranks;
    size_t rank_count = listing->trace->rank_count;

    for (size_t i = 1; i < region->rank_count; i++)
        if (total_ns(&ranks[i]) > total_ns(slowest))
            slowest = &ranks[i];
    return (struct straggler){ rank_count > 1 ? slowest : NULL, (long double)total_ns(slowest),
                               (long double)total_ns(&region->all) / rank_count,
                               (own_ns(slowest) - own_ns(&region->all) / rank_count) /
                                   slowest->thread_count };
}

/* Among the threads that enter it, in the rank where they differ most. */
static struct straggler slowest_thread(const struct listing *listing, const struct region *region)
{
    const struct total *ranks = region_ranks(listing->totals, region);
    struct straggler worst = { 0 };

    for (const struct total *rank = ranks; rank < ranks + region->rank_count; rank++) {
        long double time_ns = (long double)total_ns(rank);
        struct straggler here = { rank, (long double)rank->longest_thread_ns,
                                  time_ns / rank->thread_count };

        if (rank->thread_count < 2 || time_ns <= 0)
            continue;
        here.cost_ns = (here.time_ns - here.mean_ns) * own_ns(rank) / time_ns;
        if (!worst.total || here.time_ns / here.mean_ns > worst.time_ns / worst.mean_ns)
            worst = here;
    }
    return worst;
}

static int rank_of(const struct listing *listing, const struct total *total)
{
    return total ? (void)listing, total->sum.track->rank->number : 0;
}

/* ---- Tables ---- */

static bool has_own_time(const struct total *total)
{
    return !total_amount(total, TIME_AMOUNT).lacks_exclusive;
}

static void put_times(struct sheet *sheet, const struct total *total)
{
    bool has_ended = total->sum.calls > 0;

    sheet_put(sheet, heading("calls", "calls"), number_cell(total->sum.calls, STYLE_NUMBER));
    sheet_put(sheet, heading("time", "time"),
              cell_if(has_ended, time_cell((long double)total_ns(total))));
    sheet_put(sheet, (struct heading){ "exclusive_time", "exclusive", .may_repeat = true },
              cell_if(has_ended && has_own_time(total), time_cell(own_ns(total))));
}

static void put_counts(struct listing *listing, struct sheet *sheet, const struct total *total)
{
    bool is_first_row = sheet->row_count == 0;

    BUFFER_FOR_EACH (const struct counter *, each, &listing->totals->counters) {
        const struct counter *counter = *each;
        const char *name = counter->name->text;
        const char *exclusive =
            is_first_row ? DOCUMENT_TEXT(listing->document, "%s (exclusive)", name) : NULL;

        listing->values[counter->index] = total_cell(total, counter, false);
        sheet_put(sheet, (struct heading){ name, name, "events" }, listing->values[counter->index]);
        sheet_put(sheet, (struct heading){ name, exclusive, "exclusive_events", true },
                  total_cell(total, counter, true));
    }
    BUFFER_FOR_EACH (const struct derived, derived, &listing->derived) {
        const char *title =
            is_first_row && *derived->unit
                ? DOCUMENT_TEXT(listing->document, "%s (%s)", derived->name, derived->unit)
                : derived->name;

        sheet_put(sheet, (struct heading){ derived->name, title, "metrics" },
                  derived_cell(derived, listing->values, (long double)total_ns(total)));
    }
    sheet_end_row(sheet);
}

static void put_region(struct listing *listing, struct sheet *sheet, const struct region *region)
{
    const struct total *all = &region->all;
    struct straggler rank = slowest_rank(listing, region);
    bool is_starpu = listing->trace->has_tasks;

    sheet_put(sheet, heading("name", "name"), text_cell(all->sum.kind->name->text));
    put_times(sheet, all);
    sheet_put(sheet, heading("share", "share"),
              cell_if(has_own_time(all),
                      number_cell(own_ns(all) / (long double)listing->totals->exclusive_ns,
                                  STYLE_SHARE)));
    sheet_put(sheet, heading("rank_imbalance", "over ranks"), imbalance_cell(rank));
    sheet_put(sheet, heading("slowest_rank", "slowest"),
              cell_if(rank.total && rank.time_ns > 0,
                      number_cell(rank_of(listing, rank.total), STYLE_ID)));
    sheet_put(sheet, heading("thread_imbalance", is_starpu ? "over workers" : "over threads"),
              imbalance_cell(slowest_thread(listing, region)));
    if (is_starpu)
        sheet_put(sheet, heading("critical_time", "on critical path"),
                  time_cell((long double)region->critical_ns));
    else
        sheet_put(sheet, heading("unfinished", NULL),
                  number_cell(all->sum.unfinished_calls, STYLE_NUMBER));
    put_counts(listing, sheet, all);
}

static void put_ranks(struct listing *listing, struct sheet *sheet, const struct region *region)
{
    const struct total *ranks = region_ranks(listing->totals, region);

    for (const struct total *rank = ranks; rank < ranks + region->rank_count; rank++) {
        sheet_put(sheet, heading("name", "name"), text_cell(rank->sum.kind->name->text));
        sheet_put(sheet, heading("rank", "rank"), number_cell(rank_of(listing, rank), STYLE_ID));
        put_times(sheet, rank);
        put_counts(listing, sheet, rank);
    }
}

/* ---- Sentences ---- */

static bool stands_out(const struct listing *listing, struct straggler straggler)
{
    return straggler.total && straggler.time_ns >= (1 + IMBALANCE_MIN) * straggler.mean_ns &&
           straggler.cost_ns > COST_MIN * (long double)listing->totals->elapsed_ns;
}

static void tell(struct listing *listing, struct straggler straggler, bool is_of_threads)
{
    struct document *document = listing->document;

    if (!straggler.total)
        return;

    const struct usage *sum = &straggler.total->sum;
    const char *thread = sum->track->name->text;
    SAY(document, findings,
        "'%s' is out of balance: %srank %d spends %s in it, and the mean is %s.",
        sum->kind->name->text, is_of_threads ? DOCUMENT_TEXT(document, "%s of ", thread) : "",
        rank_of(listing, straggler.total), cell_describe(time_cell(straggler.time_ns)).text,
        cell_describe(time_cell(straggler.mean_ns)).text);
}

/* Uneven work shows twice: in itself, and in the region where the others wait for it. Times cannot
 * tell the two apart, so the two worst are told, in the order in which the program reached them. */
static void tell_imbalance(struct listing *listing, bool is_of_threads)
{
    struct straggler worst[2] = { 0 };

    BUFFER_FOR_EACH (const struct region, region, &listing->totals->regions) {
        struct straggler here = (is_of_threads ? slowest_thread : slowest_rank)(listing, region);

        if (!stands_out(listing, here) || here.cost_ns <= worst[1].cost_ns)
            continue;
        worst[1] = here.cost_ns > worst[0].cost_ns ? worst[0] : here;
        worst[0] = here.cost_ns > worst[0].cost_ns ? here : worst[0];
    }

    bool is_reversed =
        worst[1].total && worst[1].total->sum.kind->number < worst[0].total->sum.kind->number;
    tell(listing, worst[is_reversed], is_of_threads);
    tell(listing, worst[!is_reversed], is_of_threads);
}

static void tell_omissions(struct listing *listing)
{
    const struct totals *totals = listing->totals;
    struct document *document = listing->document;
    const char *example = NULL;
    uint64_t unfinished = 0;

    BUFFER_FOR_EACH (const struct region, region, &totals->regions) {
        unfinished += region->all.sum.unfinished_calls;
        if (!example && unfinished > 0)
            example = region->all.sum.kind->name->text;
    }
    if (example)
        SAY(document, notes,
            "Note: calls that never ended, and are not counted: %" PRIu64 ", such as of '%s'",
            unfinished, example);
    BUFFER_FOR_EACH (const struct counter *, gauge, &totals->gauges)
        SAY(document, notes, "Note: %s is a level, and so has no sum over calls",
            (*gauge)->name->text);
    BUFFER_FOR_EACH (const struct counter *, counter, &totals->counters)
        if ((*counter)->is_machine_wide)
            SAY(document, notes,
                "Note: %s is of the whole machine, and so has no sum over threads or ranks",
                (*counter)->name->text);
    if (totals->regions.length == 0 && listing->trace->has_counters && !listing->trace->is_partial)
        SAY(document, notes,
            "Note: the command had no regions; tally_region_begin() or Tally's "
            "PAPI_hl_region_begin() marks one");
}

void describe_regions(struct document *document, const struct totals *totals)
{
    const struct trace *trace = &totals->summary->trace;
    bool is_starpu = trace->has_tasks;
    struct listing listing = { document, totals, trace };
    struct sheet sheet = { "regions",
                           is_starpu ? "Codelets" : "Regions",
                           SCREEN_REGIONS,
                           { "events", "exclusive_events", "metrics" } };
    struct sheet *regions = document_add_sheet(document, sheet);

    sheet.key = "regions_by_rank";
    sheet.title = is_starpu ? "Codelets by rank" : "Regions by rank";
    sheet.screen_rows = 0;
    sheet.has_two_names = true;

    struct sheet *by_rank = document_add_sheet(document, sheet);
    listing.values =
        must_have(calloc(BUFFER_COUNT(&trace->counters, void *) + 1, sizeof *listing.values));
    find_derived(&listing.derived, trace, &totals->counters);
    BUFFER_FOR_EACH (const struct region, region, &totals->regions) {
        put_region(&listing, regions, region);
        put_ranks(&listing, by_rank, region);
    }
    tell_imbalance(&listing, false);
    if (!is_starpu)
        tell_imbalance(&listing, true);
    tell_omissions(&listing);
    buffer_free(&listing.derived);
    free(listing.values);
}
