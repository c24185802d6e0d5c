#include "trace/model/trace.h"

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
    id_map_free(&trace->kinds_by_name);
    id_map_free(&trace->known_uses);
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
