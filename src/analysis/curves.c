#include "analysis/curves.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"

enum {
    BUCKETS_MIN = 8,
    BUCKETS_MAX = 4096,
    BUCKETS_OF_ALL_RANKS = 16384
};

struct rank_curves {
    struct arena arena;
    struct buffer list; /* struct curve * */
    struct id_map by_key;
};

static void add_bucket(struct bucket *into, const struct bucket *more)
{
    if (more->covered_ns == 0)
        return;
    into->lowest = into->covered_ns > 0 ? MIN(into->lowest, more->lowest) : more->lowest;
    into->highest = into->covered_ns > 0 ? MAX(into->highest, more->highest) : more->highest;
    into->integral += more->integral;
    into->covered_ns += more->covered_ns;
}

static void widen(struct curve *curve)
{
    struct bucket *buckets = BUFFER_ITEMS(&curve->buckets, struct bucket);
    size_t count = BUFFER_COUNT(&curve->buckets, struct bucket);

    for (size_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            buckets[i / 2] = buckets[i];
        else
            add_bucket(&buckets[i / 2], &buckets[i]);
    }
    curve->buckets.length = (count + 1) / 2 * sizeof *buckets;
    curve->bucket_ns *= 2;
}

static void add_span(const struct curves *curves, struct curve *curve, int64_t begin_ns,
                     int64_t end_ns, double value)
{
    if (!isfinite(value))
        return;
    while ((uint64_t)(end_ns / curve->bucket_ns) >= curves->bucket_limit)
        widen(curve);
    curve->is_ever_nonzero |= value != 0 && begin_ns < end_ns;
    while (begin_ns < end_ns) {
        int64_t index = begin_ns / curve->bucket_ns;
        int64_t length_ns = MIN(end_ns - begin_ns, curve->bucket_ns - begin_ns % curve->bucket_ns);

        add_bucket(buffer_item_at(&curve->buckets, (size_t)index, sizeof(struct bucket)),
                   &(struct bucket){ value * (double)length_ns, (double)length_ns, value, value });
        begin_ns += length_ns;
    }
}

static struct curve *curve_of(struct rank_curves *rank, const struct batch *batch,
                              const struct entry *entry, const struct counter *counter)
{
    uint64_t key = (uint64_t)entry->track << 32 | counter->index;
    struct curve *curve = id_map_get(&rank->by_key, key);

    if (!curve) {
        curve = ARENA_NEW(&rank->arena, struct curve, batch->tracks[entry->track], counter,
                          .bucket_ns = NS_PER_US, .since_ns = entry->time_ns);
        id_map_put(&rank->by_key, key, curve);
        BUFFER_ADD(&rank->list, struct curve *, curve);
    }
    return curve;
}

void curves_open(struct curves *curves, const struct trace *trace)
{
    size_t count = trace->rank_count;

    *curves = (struct curves){
        .bucket_limit = MIN(MAX(BUCKETS_OF_ALL_RANKS / MAX(count, 1), BUCKETS_MIN), BUCKETS_MAX),
        .rank_count = count,
        .ranks = must_have(calloc(count + 1, sizeof *curves->ranks)),
    };
}

static void take_entry(const struct curves *curves, const struct batch *batch,
                       const struct entry *entry)
{
    double value;
    const struct counter *counter = curve_point_of(entry, &value);

    /* Each worker's level would be too many curves, and the ranks have their totals. */
    if (!counter || batch->tracks[entry->track]->kind == TRACK_WORKER)
        return;

    struct curve *curve = curve_of(&curves->ranks[batch->rank->index], batch, entry, counter);
    if (entry->kind == ENTRY_COUNTER) {
        add_span(curves, curve, entry->time_ns,
                 entry->time_ns + ((const struct counter_entry *)entry)->length_ns, value);
        return;
    }
    add_span(curves, curve, curve->since_ns, entry->time_ns, curve->value);
    curve->since_ns = MAX(curve->since_ns, entry->time_ns);
    curve->value = value;
}

static void add_curve(struct curve *into, struct curve *more)
{
    size_t index = 0;

    while (into->bucket_ns != more->bucket_ns)
        widen(into->bucket_ns < more->bucket_ns ? into : more);
    BUFFER_FOR_EACH (const struct bucket, bucket, &more->buckets)
        add_bucket(buffer_item_at(&into->buckets, index++, sizeof *bucket), bucket);
    into->is_ever_nonzero |= more->is_ever_nonzero;
}

/* Several ranks may each have a part of a machine's curve. */
static void list_curves(struct curves *curves)
{
    struct id_map of_machines = { 0 };

    for (size_t i = 0; i < curves->rank_count; i++) {
        BUFFER_FOR_EACH (struct curve *, each, &curves->ranks[i].list) {
            struct curve *curve = *each;
            uint64_t key = (uint64_t)curve->track->number << 32 | curve->counter->index;
            struct curve *earlier = id_map_get(&of_machines, key);

            if (earlier) {
                add_curve(earlier, curve);
                continue;
            }
            BUFFER_ADD(&curves->list, struct curve *, curve);
            if (!curve->track->rank)
                id_map_put(&of_machines, key, curve);
        }
    }
    id_map_free(&of_machines);
}

void curves_take(struct curves *curves, const struct batch *batch)
{
    if (!batch->rank) {
        if (batch->number == 0)
            list_curves(curves);
        return;
    }
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE])
        if (entry->kind == ENTRY_COUNTER || entry->kind == ENTRY_LEVEL)
            take_entry(curves, batch, entry);
    if (!batch->is_last)
        return;
    BUFFER_FOR_EACH (struct curve *, curve, &curves->ranks[batch->rank->index].list)
        if ((*curve)->counter->is_level)
            add_span(curves, *curve, (*curve)->since_ns, batch->rank->end_ns, (*curve)->value);
}

void curves_free(struct curves *curves)
{
    for (size_t i = 0; i < curves->rank_count; i++) {
        struct rank_curves *rank = &curves->ranks[i];

        BUFFER_FOR_EACH (struct curve *, curve, &rank->list)
            buffer_free(&(*curve)->buckets);
        buffer_free(&rank->list);
        id_map_free(&rank->by_key);
        arena_free(&rank->arena);
    }
    free(curves->ranks);
    buffer_free(&curves->list);
}
