#include "report/totals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"

struct amount total_amount(const struct total *total, size_t index)
{
    const struct buffer *amounts = &total->sum.amounts;

    return index < BUFFER_COUNT(amounts, struct amount)
               ? BUFFER_ITEMS(amounts, struct amount)[index]
               : (struct amount){ 0 };
}

struct cell counter_cell(const struct counter *counter, long double count, enum certainty certainty)
{
    struct cell cell = unit_cell(count * counter->scale, counter->unit->text);

    cell.certainty = certainty;
    return cell;
}

/* Estimates, and presets that are differences, may give inner regions more than the outer one. */
static bool is_overdrawn(const struct amount *amount, const struct counter *counter)
{
    return amount->exclusive < 0 && amount->inclusive >= 0 && !counter->is_signed;
}

/* What is of the whole machine would count once for each thread that saw it. */
struct cell total_cell(const struct total *total, const struct counter *counter, bool is_exclusive)
{
    struct amount amount = total_amount(total, amount_index(counter));
    enum certainty certainty = amount.is_estimate ? CELL_ESTIMATED : CELL_EXACT;

    if (is_exclusive && is_overdrawn(&amount, counter)) {
        amount.exclusive = 0;
        certainty = CELL_ESTIMATED;
    }
    if (amount.measured_calls < total->sum.calls)
        certainty = CELL_PARTIAL;
    if (amount.measured_calls == 0 || (counter->is_machine_wide && total->thread_count > 1) ||
        (is_exclusive && amount.lacks_exclusive))
        certainty = CELL_EMPTY;
    return counter_cell(counter, (long double)(is_exclusive ? amount.exclusive : amount.inclusive),
                        certainty);
}

/* ---- Regions ---- */

static void add_usage(struct total *total, const struct usage *usage)
{
    struct total alone = { *usage };
    size_t index = 0;

    if (total->thread_count == 0 || total_ns(&alone) > total->longest_thread_ns) {
        total->longest_thread_ns = total_ns(&alone);
        total->sum.track = usage->track;
    }
    total->thread_count++;
    total->sum.kind = usage->kind;
    total->sum.calls += usage->calls;
    total->sum.unfinished_calls += usage->unfinished_calls;
    BUFFER_FOR_EACH (const struct amount, more, &usage->amounts) {
        struct amount *amount = AMOUNT_AT(&total->sum.amounts, index++);

        amount->inclusive += more->inclusive;
        amount->exclusive += more->exclusive;
        amount->measured_calls += more->measured_calls;
        amount->is_estimate |= more->is_estimate;
        amount->lacks_exclusive |= more->lacks_exclusive;
    }
}

/* A rank's tracks are all numbered before the next rank's. */
static int compare_usages(const void *left, const void *right)
{
    const struct usage *a = *(struct usage *const *)left;
    const struct usage *b = *(struct usage *const *)right;

    return a->kind != b->kind ? COMPARE(a->kind->number, b->kind->number)
                              : COMPARE(a->track->number, b->track->number);
}

static int compare_regions(const void *left, const void *right)
{
    const struct total *a = &((const struct region *)left)->all;
    const struct total *b = &((const struct region *)right)->all;
    int order =
        COMPARE(total_amount(b, TIME_AMOUNT).exclusive, total_amount(a, TIME_AMOUNT).exclusive);

    return order ? order : strcmp(a->sum.kind->name->text, b->sum.kind->name->text);
}

static void sum_usages(struct totals *totals, const struct buffer *usages)
{
    const struct trace *trace = &totals->summary->trace;
    wide *by_track = must_have(calloc(trace->track_count, sizeof *by_track));
    struct region *region = NULL;
    struct total *of_rank = NULL;

    BUFFER_FOR_EACH (struct usage *, each, usages) {
        const struct usage *usage = *each;
        struct amount time = total_amount(&(struct total){ *usage }, TIME_AMOUNT);
        wide *track_ns = &by_track[usage->track->number];

        if (!region || region->all.sum.kind != usage->kind) {
            region = BUFFER_ADD(&totals->regions, struct region,
                                .first_rank = BUFFER_COUNT(&totals->by_rank, struct total));
            of_rank = NULL;
        }
        if (!of_rank || of_rank->sum.track->rank != usage->track->rank) {
            of_rank = BUFFER_ADD(&totals->by_rank, struct total, .thread_count = 0);
            region->rank_count++;
        }
        add_usage(&region->all, usage);
        add_usage(of_rank, usage);
        totals->exclusive_ns += time.exclusive;
        /* Regions that may be inside each other do not add up. */
        *track_ns =
            time.lacks_exclusive ? MAX(*track_ns, time.inclusive) : *track_ns + time.exclusive;
        totals->lacks_nesting |= time.lacks_exclusive;
        totals->elapsed_ns = MAX(totals->elapsed_ns, *track_ns);
    }
    free(by_track);
}

static void add_critical_times(struct totals *totals)
{
    struct id_map by_name = { 0 };

    BUFFER_FOR_EACH (struct region, region, &totals->regions)
        id_map_put(&by_name, (uintptr_t)region->all.sum.kind->name, region);
    BUFFER_FOR_EACH (const struct graph_task *, task, &totals->summary->critical_path) {
        struct region *region = id_map_get(&by_name, (uintptr_t)(*task)->kind->name);

        if (region)
            region->critical_ns += (*task)->end_ns - (*task)->start_ns;
    }
    id_map_free(&by_name);
}

static bool is_in_regions(const struct totals *totals, const struct counter *counter)
{
    BUFFER_FOR_EACH (const struct region, region, &totals->regions)
        if (total_amount(&region->all, amount_index(counter)).measured_calls > 0)
            return true;
    return false;
}

void totals_make(struct totals *totals, const struct summary *summary)
{
    struct buffer usages = { 0 };

    *totals = (struct totals){ summary };
    BUFFER_FOR_EACH (struct usage *, usage, &summary->profile.usages)
        BUFFER_ADD(&usages, struct usage *, *usage);
    buffer_sort(&usages, sizeof(struct usage *), compare_usages);
    sum_usages(totals, &usages);
    buffer_free(&usages);
    buffer_sort(&totals->regions, sizeof(struct region), compare_regions);
    add_critical_times(totals);
    BUFFER_FOR_EACH (const struct counter *, counter, &summary->trace.counters)
        if (is_in_regions(totals, *counter))
            BUFFER_ADD((*counter)->is_gauge ? &totals->gauges : &totals->counters,
                       const struct counter *, *counter);
    if (summary->trace.has_times)
        totals->elapsed_ns = summary->trace.end_ns;
}

void totals_free(struct totals *totals)
{
    BUFFER_FOR_EACH (struct region, region, &totals->regions)
        buffer_free(&region->all.sum.amounts);
    BUFFER_FOR_EACH (struct total, total, &totals->by_rank)
        buffer_free(&total->sum.amounts);
    buffer_free(&totals->regions);
    buffer_free(&totals->by_rank);
    buffer_free(&totals->counters);
    buffer_free(&totals->gauges);
}

/* ---- Samples ---- */

static struct sampled describe_sum(const struct sampling *sum)
{
    const struct counter *counter = sum->counter;
    enum certainty certainty = sum->is_estimate ? CELL_ESTIMATED : CELL_EXACT;

    if (!counter || sum->measured_ns == 0 || counter->is_metric)
        return (struct sampled){ 0 };
    if (counter->is_gauge)
        return (struct sampled){
            counter_cell(counter, sum->integral / (long double)sum->measured_ns, certainty),
            counter_cell(counter, sum->highest, certainty)
        };
    return (struct sampled){ counter_cell(counter, (long double)sum->sum,
                                          sum->has_gap ? CELL_PARTIAL : certainty) };
}

struct sampled *sum_samples(const struct summary *summary, struct sampling *const *samplings,
                            size_t count, size_t rank_count)
{
    size_t counter_count = BUFFER_COUNT(&summary->trace.counters, void *);
    struct sampling *sums = must_have(calloc(counter_count + 1, sizeof *sums));
    size_t *track_counts = must_have(calloc(counter_count + 1, sizeof *track_counts));
    struct sampled *sampled = must_have(calloc(counter_count + 1, sizeof *sampled));

    for (size_t i = 0; i < count; i++) {
        const struct sampling *more = samplings[i];
        struct sampling *sum = &sums[more->counter->index];

        sum->highest = sum->counter ? MAX(sum->highest, more->highest) : more->highest;
        sum->counter = more->counter;
        sum->sum += more->sum;
        sum->integral += more->integral;
        sum->measured_ns += more->measured_ns;
        sum->has_gap |= more->has_gap;
        track_counts[more->counter->index]++;
        sum->is_estimate |= more->is_estimate;
    }
    for (size_t i = 0; i < counter_count; i++) {
        bool is_machine_wide = sums[i].counter && sums[i].counter->is_machine_wide;

        sums[i].has_gap |=
            track_counts[i] < (is_machine_wide ? summary->trace.machine_count : rank_count);
        sampled[i] = describe_sum(&sums[i]);
    }
    free(track_counts);
    free(sums);
    return sampled;
}

struct sampled *sum_all_samples(const struct summary *summary)
{
    const struct buffer *samplings = &summary->profile.samplings;

    return sum_samples(summary, BUFFER_ITEMS(samplings, struct sampling *),
                       BUFFER_COUNT(samplings, void *), summary->trace.rank_count);
}
