#include "trace/model/trace.h"

#include <stdio.h>

void trace_init(struct trace *trace, unsigned wanted_topics, int64_t wanted_until_ns)
{
    *trace = (struct trace){ wanted_topics, wanted_until_ns };
    trace_add_track(trace, (struct track){ .kind = TRACK_RUN,
                                           .rank = NO_RANK,
                                           .name = label_from_format(&trace->labels, "root") });
}

void trace_free(struct trace *trace)
{
    labels_free(&trace->labels);
    arena_free(&trace->arena);
    buffer_free(&trace->task_kinds);
    buffer_free(&trace->context_uses);
    buffer_free(&trace->workers);
    buffer_free(&trace->code_counts);
    buffer_free(&trace->ranks);
    buffer_free(&trace->counters);
    buffer_free(&trace->metrics);
    buffer_free(&trace->notes);
    id_map_free(&trace->counters_by_name);
    id_map_free(&trace->notes_by_text);
    id_map_free(&trace->known_metrics);
    id_map_free(&trace->kinds_by_name);
    id_map_free(&trace->known_uses);
}

void trace_set_ranks(struct trace *trace, size_t count, int highest)
{
    trace->rank_count = count;
    trace->has_ranks = count > 1;
    trace->rank_digits = snprintf(NULL, 0, "%d", highest);
}

uint32_t trace_add_track(struct trace *trace, struct track track)
{
    size_t count = trace->track_count;
    bool is_full = (count & (count - 1)) == 0;

    /* The old array stays, since earlier batches point to it. */
    if (is_full) {
        struct track *larger = arena_take(&trace->arena, (count ? 2 * count : 1) * sizeof track);

        if (count)
            memcpy(larger, trace->tracks, count * sizeof track);
        trace->tracks = larger;
    }
    if (track.kind == TRACK_PROGRAM)
        track.program = trace->track_count;
    else if (track.kind != TRACK_RUN)
        track.program = trace->tracks[track.parent].program;
    trace->tracks[count] = track;
    return trace->track_count++;
}

uint32_t trace_add_program(struct trace *trace, struct rank_facts *facts)
{
    BUFFER_ADD(&trace->ranks, struct rank_facts *, facts);
    facts->track =
        trace_add_track(trace, (struct track){ .kind = TRACK_PROGRAM,
                                               .parent = RUN_TRACK,
                                               .rank = trace->has_ranks ? facts->rank : NO_RANK,
                                               .node = (int)BUFFER_COUNT(&trace->ranks, void *) - 1,
                                               .name = label_from_format(&trace->labels, "program"),
                                               .detail = facts->host });
    return facts->track;
}

const struct counter *trace_counter(struct trace *trace, struct counter counter)
{
    uint64_t key = (uintptr_t)counter.name | counter.is_gauge;
    struct counter *known = id_map_get(&trace->counters_by_name, key);

    if (!known) {
        counter.index = (uint32_t)BUFFER_COUNT(&trace->counters, void *);
        known = memcpy(arena_take(&trace->arena, sizeof counter), &counter, sizeof counter);
        BUFFER_ADD(&trace->counters, const struct counter *, known);
        id_map_put(&trace->counters_by_name, key, known);
    }
    return known;
}

const struct label *curve_unit(struct labels *labels, const struct counter *counter)
{
    const char *unit = counter->unit->text;

    if (counter->is_gauge)
        return label_from_format(labels, "%s", unit);
    if (strcmp(unit, "ns") == 0)
        return label_from_format(labels, "s/s");
    return strcmp(unit, "nJ") == 0 ? label_from_format(labels, "W")
                                   : label_from_format(labels, "%s/s", unit);
}

/* Ranks on different CPUs may have different formulas for one name, and each is kept. */
void trace_add_metric(struct trace *trace, const struct metric *metric)
{
    uint64_t key = id_mix((uintptr_t)metric->counter, (uintptr_t)metric->formula);

    for (size_t i = 0; i < metric->term_count; i++)
        key = id_mix(key, (uintptr_t)metric->terms[i]);
    if (!id_map_get(&trace->known_metrics, key))
        buffer_append(&trace->metrics, metric, sizeof *metric);
    id_map_put(&trace->known_metrics, key, trace);
}

void trace_note(struct trace *trace, int rank, const struct label *text)
{
    struct note *note = id_map_get(&trace->notes_by_text, (uintptr_t)text);

    if (note) {
        note->rank_count += rank != note->last_rank;
        note->last_rank = rank;
    } else if (text->length > 0) {
        note = ARENA_NEW(&trace->arena, struct note, text, rank, rank, 1);
        BUFFER_ADD(&trace->notes, struct note *, note);
        id_map_put(&trace->notes_by_text, (uintptr_t)text, note);
    }
}

const char *papi_code_name(uint32_t papi_code)
{
    static const uint32_t FIRST_PRESET = 0x80000000;
    static const char *const names[] = {
#define ROW(name, topics, title, description) name,
#include "presets.inc"
#undef ROW
    };

    return papi_code - FIRST_PRESET < LENGTH(names) ? names[papi_code - FIRST_PRESET] : NULL;
}

const struct task_kind *trace_task_kind(struct trace *trace, const struct label *name,
                                        uint32_t colour)
{
    struct task_kind *kind = id_map_get(&trace->kinds_by_name, (uintptr_t)name);

    if (!kind) {
        uint32_t index = BUFFER_COUNT(&trace->task_kinds, const struct task_kind *);

        kind = ARENA_NEW(&trace->arena, struct task_kind, name, colour, index);
        BUFFER_ADD(&trace->task_kinds, const struct task_kind *, kind);
        id_map_put(&trace->kinds_by_name, (uintptr_t)name, kind);
    }
    return kind;
}

void trace_note_context(struct trace *trace, const struct task_kind *kind, uint64_t context)
{
    uint64_t key = context << 32 | kind->index;

    if (id_map_get(&trace->known_uses, key))
        return;
    id_map_put(&trace->known_uses, key, trace);
    BUFFER_ADD(&trace->context_uses, struct context_use, context, kind);
}
