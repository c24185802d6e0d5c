#include "analysis/curves.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/profile.h"

enum {
    BUCKETS_MIN = 8,
    BUCKETS_MAX = 4096,
    BUCKETS_OF_ALL_RANKS = 16384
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
    size_t limit =
        MIN(MAX(BUCKETS_OF_ALL_RANKS / MAX(curves->rank_count, 1), BUCKETS_MIN), BUCKETS_MAX);

    if (!isfinite(value))
        return;
    while ((uint64_t)(end_ns / curve->bucket_ns) >= limit)
        widen(curve);
    curve->is_ever_nonzero |= value != 0 && begin_ns < end_ns;
    while (begin_ns < end_ns) {
        int64_t index = begin_ns / curve->bucket_ns;
        int64_t length_ns = MIN(end_ns - begin_ns, curve->bucket_ns - begin_ns % curve->bucket_ns);

        add_bucket(item_at(&curve->buckets, (size_t)index, sizeof(struct bucket)),
                   &(struct bucket){ value * (double)length_ns, (double)length_ns, value, value });
        begin_ns += length_ns;
    }
}

static struct curve *curve_of(struct curves *curves, const struct entry *entry,
                              const struct counter *counter)
{
    uint64_t key =
        (uint64_t)entry->track << 32 | (counter ? VARIABLE_COUNT + counter->index : entry->what);
    struct curve *curve = id_map_get(&curves->by_key, key);

    if (!curve) {
        curve = ARENA_NEW(&curves->arena, struct curve, entry->track, counter, entry->what,
                          .bucket_ns = NS_PER_US, .since_ns = entry->time_ns);
        id_map_put(&curves->by_key, key, curve);
        BUFFER_ADD(&curves->list, struct curve *, curve);
    }
    return curve;
}

void curves_take(struct curves *curves, const struct entry *entry)
{
    const union any_entry *any = (const union any_entry *)entry;

    if (entry->kind == ENTRY_SAMPLE && any->count.count != NO_COUNT) {
        add_span(curves, curve_of(curves, entry, any->count.counter), entry->time_ns,
                 entry->time_ns + any->count.length_ns, sample_value(&any->count));
    } else if (entry->kind == ENTRY_VARIABLE && entry->what != VARIABLE_GFLOPS) {
        /* Each worker's rate would be too many curves, and the ranks have their totals. */
        struct curve *curve = curve_of(curves, entry, NULL);

        add_span(curves, curve, curve->since_ns, entry->time_ns, curve->value);
        curve->since_ns = MAX(curve->since_ns, entry->time_ns);
        curve->value = any->variable.value;
    }
}

void curves_end(struct curves *curves, const struct trace *trace)
{
    BUFFER_FOR_EACH (struct curve *, each, &curves->list) {
        struct curve *curve = *each;

        if (!curve->counter)
            add_span(curves, curve, curve->since_ns, trace_rank_of(trace, curve->track)->end_ns,
                     curve->value);
    }
}

void curves_free(struct curves *curves)
{
    BUFFER_FOR_EACH (struct curve *, curve, &curves->list)
        buffer_free(&(*curve)->buckets);
    buffer_free(&curves->list);
    id_map_free(&curves->by_key);
    arena_free(&curves->arena);
}
