#include "analysis/gantt.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"

/* The page has about 50 bytes for each bar. */
enum {
    BARS_MAX = 200000,
    BARS_OF_RANK_MIN = 32,
    MESSAGE_ROWS_MAX = 40000
};

/* ---- Bars ---- */

/* A single part with no counts. */
static struct bar bar_of(int64_t begin_ns, int64_t end_ns)
{
    struct bar bar = { begin_ns, end_ns, MAX(end_ns - begin_ns, 0), 1, NO_JOB };

    for (size_t i = 0; i < BAR_COUNTS_MAX; i++)
        bar.counts[i] = NO_COUNT;
    return bar;
}

/* Returns BAR_COUNTS_MAX if all are taken by others. */
static size_t slot_of(struct gantt *gantt, const struct counter *counter)
{
    size_t slot = 0;

    while (slot < BAR_COUNTS_MAX && gantt->counters[slot] && gantt->counters[slot] != counter)
        slot++;
    if (slot < BAR_COUNTS_MAX)
        gantt->counters[slot] = counter;
    return slot;
}

static struct bar bar_of_call(struct gantt *gantt, const struct slice *slice)
{
    struct bar bar = bar_of(slice->begin_ns, slice->entry.time_ns);

    bar.kind = slice->kind;
    bar.flags = slice->entry.flags & ENTRY_UNFINISHED ? BAR_UNFINISHED : 0;
    for (uint32_t i = 0; i < slice->argument_count; i++) {
        const struct argument *argument = &slice->arguments[i];
        bool is_count = argument->key == ARGUMENT_COUNT && !argument->counter->is_gauge;
        size_t slot = is_count ? slot_of(gantt, argument->counter) : BAR_COUNTS_MAX;

        if (argument->key == ARGUMENT_JOB)
            bar.job = argument->value;
        if (slot == BAR_COUNTS_MAX)
            continue;
        bar.counts[slot] = argument->value;
        bar.flags |= argument->is_estimate ? BAR_ESTIMATED : 0;
    }
    return bar;
}

static int64_t sum_of(int64_t a, int64_t b)
{
    int64_t sum;

    return a == NO_COUNT || b == NO_COUNT || __builtin_add_overflow(a, b, &sum) ? NO_COUNT : sum;
}

/* Messages may be long, and become one if they leave together. */
static bool merge(const struct gantt *gantt, const struct row *row, struct bar *into,
                  const struct bar *next)
{
    int64_t reach_ns = row->kind == ROW_MESSAGES ? next->begin_ns : MAX(next->end_ns, into->end_ns);

    if (reach_ns - into->begin_ns >= gantt->grain_ns || next->begin_ns < into->begin_ns)
        return false;
    into->flags |= next->flags | (next->kind != into->kind ? BAR_MIXED : 0);
    if (next->covered_ns > into->covered_ns)
        into->kind = next->kind;
    into->end_ns = MAX(into->end_ns, next->end_ns);
    into->covered_ns = MAX(sum_of(into->covered_ns, next->covered_ns), 0);
    into->part_count += next->part_count;
    into->job = NO_JOB;
    for (size_t i = 0; i < BAR_COUNTS_MAX; i++)
        into->counts[i] = sum_of(into->counts[i], next->counts[i]);
    return true;
}

/* ---- Rows ---- */

static void coarsen_row(struct gantt *gantt, struct row *row)
{
    struct bar *bars = BUFFER_ITEMS(&row->bars, struct bar);
    size_t count = BUFFER_COUNT(&row->bars, struct bar);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (kept == 0 || !merge(gantt, row, &bars[kept - 1], &bars[i]))
            bars[kept++] = bars[i];
    row->bars.length = kept * sizeof *bars;
    gantt->bar_count -= count - kept;
}

/* With very many rows even one bar for each is too many, and the limit has to rise. */
static void coarsen(struct gantt *gantt)
{
    while (gantt->bar_count > gantt->bars_max * 3 / 4 && gantt->grain_ns <= gantt->latest_ns &&
           gantt->grain_ns < INT64_MAX / 2) {
        gantt->grain_ns = gantt->grain_ns ? 2 * gantt->grain_ns : (int64_t)NS_PER_US;
        BUFFER_FOR_EACH (struct row *, row, &gantt->rows)
            coarsen_row(gantt, *row);
    }
    gantt->bar_limit = gantt->bar_count / 3 * 4;
}

static struct row *row_of(struct gantt *gantt, struct row where)
{
    struct id_map *map = &gantt->rows_by_key[where.kind];
    uint64_t key =
        (uint64_t)(gantt->parts ? where.track->number : where.track->index) << 32 | where.other;
    struct row *row = id_map_get(map, key);

    if (row)
        return row;
    if (where.kind == ROW_CALLS && where.other >= GANTT_DEPTH_MAX) {
        gantt->omits_depths = true;
    } else if (where.kind == ROW_MESSAGES && map->used >= MESSAGE_ROWS_MAX) {
        gantt->omits_messages = true;
    } else {
        row = ARENA_NEW(&gantt->arena, struct row, where.kind, where.track, where.other);
        id_map_put(map, key, row);
        BUFFER_ADD(&gantt->rows, struct row *, row);
    }
    return row;
}

/* A row's bars come in order. */
static void add_bar(struct gantt *gantt, struct row where, struct bar bar)
{
    struct row *row = row_of(gantt, where);

    if (!row)
        return;
    gantt->latest_ns = MAX(gantt->latest_ns, bar.end_ns);
    if (row->bars.length > 0 &&
        merge(gantt, row, (struct bar *)(row->bars.bytes + row->bars.length) - 1, &bar))
        return;
    buffer_append(&row->bars, &bar, sizeof bar);
    if (++gantt->bar_count > MAX(gantt->bar_limit, gantt->bars_max))
        coarsen(gantt);
}

/* ---- The chart ---- */

void gantt_open(struct gantt *gantt, const struct trace *trace)
{
    size_t count = trace->rank_count;

    *gantt = (struct gantt){ .bars_max = BARS_MAX,
                             .part_count = count,
                             .parts = must_have(calloc(count + 1, sizeof *gantt->parts)) };
    /* Ranks are not equally busy, so each may take twice its share until they are joined. */
    for (size_t i = 0; i < count; i++)
        gantt->parts[i].bars_max =
            MAX(MIN(2 * (size_t)BARS_MAX / count, BARS_MAX), BARS_OF_RANK_MIN);
}

static void take_slice(struct gantt *part, const struct track *track, const struct slice *slice)
{
    enum category category = slice->kind->category;

    if (category == CATEGORY_IDLE && track->kind == TRACK_WORKER) {
        if (slice->entry.time_ns > slice->begin_ns)
            add_bar(part, (struct row){ ROW_IDLE, track },
                    bar_of(slice->begin_ns, slice->entry.time_ns));
    } else if (category != CATEGORY_IDLE && category != CATEGORY_OVERHEAD &&
               category != CATEGORY_SETUP) {
        add_bar(part, (struct row){ ROW_CALLS, track, MIN(slice->depth, GANTT_DEPTH_MAX) },
                bar_of_call(part, slice));
    }
}

/* `slots` has the joined chart's slot for each of the part's. */
static void move_counts(struct bar *bar, const size_t *slots)
{
    struct bar moved = bar_of(0, 0);

    for (size_t i = 0; i < BAR_COUNTS_MAX; i++)
        if (slots[i] < BAR_COUNTS_MAX)
            moved.counts[slots[i]] = bar->counts[i];
    memcpy(bar->counts, moved.counts, sizeof bar->counts);
}

static void join_part(struct gantt *gantt, struct gantt *part)
{
    size_t slots[BAR_COUNTS_MAX];

    for (size_t i = 0; i < BAR_COUNTS_MAX; i++)
        slots[i] = part->counters[i] ? slot_of(gantt, part->counters[i]) : BAR_COUNTS_MAX;
    BUFFER_FOR_EACH (struct row *, each, &part->rows) {
        struct row *row = ARENA_NEW(&gantt->arena, struct row, ROW_CALLS);

        *row = **each;
        (*each)->bars = (struct buffer){ 0 };
        BUFFER_ADD(&gantt->rows, struct row *, row);
        if (part->counters[0])
            BUFFER_FOR_EACH (struct bar, bar, &row->bars)
                move_counts(bar, slots);
    }
    gantt->bar_count += part->bar_count;
    gantt->grain_ns = MAX(gantt->grain_ns, part->grain_ns);
    gantt->latest_ns = MAX(gantt->latest_ns, part->latest_ns);
    gantt->omits_depths |= part->omits_depths;
    gantt_free(part);
    *part = (struct gantt){ 0 };
}

static void take_between_ranks(struct gantt *gantt, const struct batch *batch)
{
    if (batch->number == 0) {
        for (size_t i = 0; i < gantt->part_count; i++)
            join_part(gantt, &gantt->parts[i]);
        if (gantt->bar_count > gantt->bars_max)
            coarsen(gantt);
    }
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS]) {
        struct bar bar = bar_of(flow->from.time_ns, flow->to.time_ns);

        bar.counts[0] = (int64_t)flow->bytes;
        if (flow->kind == FLOW_MESSAGE)
            add_bar(gantt,
                    (struct row){ ROW_MESSAGES, batch->tracks[flow->from.track], flow->to.track },
                    bar);
    }
}

void gantt_take(struct gantt *gantt, const struct batch *batch)
{
    if (!batch->rank) {
        take_between_ranks(gantt, batch);
        return;
    }
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE])
        if (entry->kind == ENTRY_SLICE)
            take_slice(&gantt->parts[batch->rank->index], batch->tracks[entry->track],
                       (const struct slice *)entry);
}

void gantt_add_critical(struct gantt *gantt, const struct track *track, int64_t begin_ns,
                        int64_t end_ns)
{
    add_bar(gantt, (struct row){ ROW_CRITICAL, track }, bar_of(begin_ns, end_ns));
}

void gantt_free(struct gantt *gantt)
{
    for (size_t i = 0; i < gantt->part_count; i++)
        gantt_free(&gantt->parts[i]);
    free(gantt->parts);
    BUFFER_FOR_EACH (struct row *, row, &gantt->rows)
        buffer_free(&(*row)->bars);
    for (size_t i = 0; i < LENGTH(gantt->rows_by_key); i++)
        id_map_free(&gantt->rows_by_key[i]);
    buffer_free(&gantt->rows);
    arena_free(&gantt->arena);
}
