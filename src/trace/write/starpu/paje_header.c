#include "trace/write/starpu/paje_header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/command/log.h"
#include "trace/starpu/vocabulary.h"

/* StarPU's own tool declares these whether they are used or not. */
enum {
    USUAL_CONTEXT_COUNT = 9
};

#define TASK PAJE_STATE " Size Params Footprint Tag JobId SubmitOrder"

/* Scripts pick lines by these numbers. */
static const struct paje_event own_events[] = {
    { 20, "SetState", TASK " Priority GFlop X Y Iteration Subiteration NumaNodes" },
    { 21, "SetState", TASK },
    { 22, "NewEvent", PAJE_POINT " Handle Info Size Tid" },
    { 23, "StartLink", PAJE_LINK_START " MPITAG MPIType Priority Handle HName X Y" },
    { 24, "StartLink", PAJE_LINK_START " Handle HName X Y" },
    { 25, "NewEvent", PAJE_POINT " CheckpointInstance CheckpointDomain" },
    { 26, "SetState", PAJE_STATE " JobId" },
};

static void define_states(struct buffer *out, enum track_kind kind)
{
    const struct track_names *track = &track_names[kind];

    put_format(out, "3\t%s\t%s\t\"%s\"\n", track->state_alias, track->alias, track->state_name);
    for (const struct state_names *state = state_names; state < state_names + STATE_COUNT; state++)
        if (state->tracks & 1U << kind)
            put_format(out, "6\t%s\t%s\t\"%s\"\t\"%s\"\n", state->alias, track->state_alias,
                       state->name, state->colour);
}

static void define_types(struct buffer *out)
{
    for (enum track_kind kind = 0; kind < TRACK_KIND_COUNT; kind++) {
        const struct track_names *track = &track_names[kind];

        if (!track->alias)
            continue;
        put_format(out, "1\t%s\t%s\t\"%s\"\n", track->alias,
                   kind == TRACK_RUN ? "0" : track_names[track->parent].alias, track->name);
        if (track->state_alias)
            define_states(out, kind);
    }
    for (const struct type_names *type = point_names; type < point_names + POINT_COUNT; type++)
        put_format(out, "2\t%s\t%s\t\"%s\"\t\"1 1 1\"\n", type->alias,
                   track_names[type->track].alias, type->name);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        put_format(out, "4\t%s\t%s\t\"%s\"\n", variable_names[i].alias,
                   track_names[variable_names[i].track].alias, variable_names[i].name);
    for (enum link link = 0; link < LINK_COUNT; link++) {
        const char *ends = track_names[link_names[link].track].alias;

        put_format(out, "5\t%s\t%s\t%s\t%s\t\"%s\"\n", link_names[link].alias,
                   track_names[link == LINK_MESSAGE ? TRACK_RUN : TRACK_RANK].alias, ends, ends,
                   link_names[link].name);
    }
}

/* ---- Names ---- */

static const struct label *alias_of(struct paje_names *names, const struct trace *trace,
                                    const struct track *track)
{
    struct prefix prefix = prefix_of(trace, shown_rank(track->rank));
    const struct starpu_track *native = track->native;
    struct labels *labels = &names->labels;

    switch (track->kind) {
    case TRACK_RUN:
        return label_from_format(labels, "MPIroot");
    case TRACK_RANK:
        return label_from_format(labels, "%sp", prefix.text);
    case TRACK_SCHEDULER:
        return label_from_format(labels, "%ssched", prefix.text);
    case TRACK_MEMORY_NODE:
        return label_from_format(labels, "%smn%" PRId64, prefix.text, track->id);
    case TRACK_MEMORY_MANAGER:
        return label_from_format(labels, "%smm%" PRId64, prefix.text, track->id);
    case TRACK_WORKER:
        return label_from_format(labels, "%sw%d", prefix.text, native->worker);
    case TRACK_MPI_THREAD:
        return label_from_format(labels, "%smpict", prefix.text);
    default:
        return label_from_format(labels, "%st%" PRId64 "%s", prefix.text, native->thread,
                                 native->is_second_role ? "w" : "");
    }
}

/* Makes the tasks' names differ from each other, and from those of a worker's states. */
static void name_tasks(struct paje_names *names, const struct trace *trace)
{
    struct id_map taken = { 0 };
    uint32_t task_count = 0;

    for (const struct state_names *state = state_names; state < state_names + STATE_COUNT;
         state++) {
        if (state->tracks & ON(WORKER)) {
            id_map_add(&taken, (uintptr_t)label_from_format(&names->labels, "%s", state->alias));
            id_map_add(&taken, (uintptr_t)label_from_format(&names->labels, "%s", state->name));
        }
    }
    BUFFER_FOR_EACH (const struct slice_kind *, kind, &trace->slice_kinds)
        if ((*kind)->category == CATEGORY_TASK)
            names->tasks[(*kind)->number] =
                paje_unique_name(&names->labels, &taken, (*kind)->name, "task", task_count++);
    id_map_free(&taken);
}

/* ---- Tasks ---- */

static void define_task(struct buffer *out, const struct writing *writing,
                        const struct slice_kind *kind, uint64_t context)
{
    static const char *const context_colours[USUAL_CONTEXT_COUNT] = {
        "1 0.39 1", "0 1 0",          "0.87 0.87 0", "0 0.95 1", "0 0 0",
        "0 0 0.5",  "0.41 0.41 0.41", "1 0 1",       "0 0 1",
    };
    const struct paje_names *names = writing->state;
    const char *name = names->tasks[kind->number]->text;

    if (context)
        put_format(out, "6\t\"%s\"\tCtx%" PRIu64 "\t\"%s\"\t\"", name, context, name);
    else
        put_format(out, "6\t\"%s\"\t%s\t\"%s\"\t\"", name, track_names[TRACK_WORKER].state_alias,
                   name);
    if (context && !writing->starpu->colours_contexts_by_task)
        put(out, context_colours[(context - 1) % USUAL_CONTEXT_COUNT]);
    else
        paje_put_colour(out, kind, writing->starpu->colours_by_name);
    put(out, "\"\n");
}

static void define_context(struct buffer *out, struct id_map *defined, uint64_t context)
{
    if (id_map_add(defined, context))
        put_format(out, "3\tCtx%" PRIu64 "\tW\t\"InCtx%" PRIu64 "\"\n", context, context);
}

static void define_tasks(struct buffer *out, const struct writing *writing)
{
    struct id_map defined = { 0 };

    for (uint64_t context = 1; context <= USUAL_CONTEXT_COUNT; context++)
        define_context(out, &defined, context);
    BUFFER_FOR_EACH (const struct slice_kind *, kind, &writing->trace->slice_kinds)
        if ((*kind)->category == CATEGORY_TASK)
            define_task(out, writing, *kind, 0);
    BUFFER_FOR_EACH (struct context_use, use, &starpu_facts_of(writing->trace)->context_uses) {
        define_context(out, &defined, use->context);
        define_task(out, writing, use->kind, use->context);
    }
    id_map_free(&defined);
}

static const struct label **new_label_array(struct paje_names *names, size_t count)
{
    return arena_take(&names->labels.arena, count * sizeof(const struct label *));
}

void paje_begin(struct writing *writing, struct buffer *out)
{
    const struct trace *trace = writing->trace;
    struct paje_names *names = must_have(calloc(1, sizeof *names));

    writing->state = names;
    names->depths = must_have(calloc(trace->track_count, sizeof *names->depths));
    names->tracks = new_label_array(names, trace->track_count);
    for (uint32_t i = 0; i < trace->track_count; i++)
        names->tracks[i] = alias_of(names, trace, trace->tracks[i]);
    names->tasks =
        new_label_array(names, BUFFER_COUNT(&trace->slice_kinds, const struct slice_kind *));
    name_tasks(names, trace);

    paje_define_events(out, own_events, LENGTH(own_events));
    define_types(out);
    define_tasks(out, writing);
    put(out, "7\t0.000000\tMPIroot\tMPIP\t0\troot\n");
}

void paje_end(struct writing *writing, struct buffer *out)
{
    struct paje_names *names = writing->state;

    (void)out;
    labels_free(&names->labels);
    free(names->depths);
    free(names);
}
