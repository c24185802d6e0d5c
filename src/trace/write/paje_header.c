#include "trace/write/paje_header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "trace/write/vocabulary.h"

/* StarPU's own tool declares these whether they are used or not. */
enum {
    USUAL_CONTEXT_COUNT = 9
};

#define LINK_START "Time Type Container Value StartContainer Key"
#define STATE "Time Container Type Value"
#define TASK STATE " Size Params Footprint Tag JobId SubmitOrder"
#define POINT "Time Type Container Value"

/* Scripts pick lines by these numbers. */
static const struct {
    int number;
    const char *name;
    const char *fields;
} definitions[] = {
    { 1, "DefineContainerType", "Alias Type Name" },
    { 2, "DefineEventType", "Alias Type Name Color" },
    { 3, "DefineStateType", "Alias Type Name" },
    { 4, "DefineVariableType", "Alias Type Name" },
    { 5, "DefineLinkType", "Alias Type StartContainerType EndContainerType Name" },
    { 6, "DefineEntityValue", "Alias Type Name Color" },
    { 7, "CreateContainer", "Time Alias Type Container Name" },
    { 8, "DestroyContainer", "Time Name Type" },
    { 9, "NewEvent", POINT },
    { 10, "SetState", STATE },
    { 11, "PushState", STATE },
    { 12, "PopState", "Time Container Type" },
    { 13, "SetVariable", "Time Container Type Value" },
    { 14, "AddVariable", "Time Type Container Value" },
    { 15, "SubVariable", "Time Type Container Value" },
    { 18, "StartLink", LINK_START },
    { 19, "EndLink", "Time Type Container Value EndContainer Key" },
    { 20, "SetState", TASK " Priority GFlop X Y Iteration Subiteration NumaNodes" },
    { 21, "SetState", TASK },
    { 22, "NewEvent", POINT " Handle Info Size Tid" },
    { 23, "StartLink", LINK_START " MPITAG MPIType Priority Handle HName X Y" },
    { 24, "StartLink", LINK_START " Handle HName X Y" },
    { 25, "NewEvent", POINT " CheckpointInstance CheckpointDomain" },
    { 26, "SetState", STATE " JobId" },
};

const char *paje_escape(const char *at)
{
    return *at == '"' ? "'" : flatten(at);
}

static const char *type_of_field(const char *event, const char *field)
{
    if (strncmp(field, "Time", 4) == 0)
        return "date";
    if (strncmp(field, "Color", 5) == 0)
        return "color";
    return strncmp(field, "Value", 5) == 0 && strstr(event, "Variable") ? "double" : "string";
}

static void define_events(struct buffer *out)
{
    for (size_t i = 0; i < LENGTH(definitions); i++) {
        put_format(out, "%%EventDef\tPaje%s\t%d\n", definitions[i].name, definitions[i].number);
        for (const char *field = definitions[i].fields; *field;) {
            int length = (int)strcspn(field, " ");

            put_format(out, "%%\t%.*s\t%s\n", length, field,
                       type_of_field(definitions[i].name, field));
            field += length + (field[length] == ' ');
        }
        put(out, "%EndEventDef\n");
    }
}

static void define_states(struct buffer *out, enum track_kind kind)
{
    const struct track_words *track = &track_words[kind];

    put_format(out, "3\t%s\t%s\t\"%s\"\n", track->state_alias, track->alias, track->state_name);
    for (const struct state_words *state = state_words; state < state_words + STATE_COUNT; state++)
        if (state->tracks & 1U << kind)
            put_format(out, "6\t%s\t%s\t\"%s\"\t\"%s\"\n", state->alias, track->state_alias,
                       state->name, state->colour);
}

static void define_types(struct buffer *out, const struct trace *trace)
{
    for (enum track_kind kind = 0; kind < TRACK_KIND_COUNT; kind++) {
        const struct track_words *track = &track_words[kind];

        if (kind == TRACK_MACHINE && trace->origin == ORIGIN_STARPU)
            continue;
        put_format(out, "1\t%s\t%s\t\"%s\"\n", track->alias,
                   kind == TRACK_RUN ? "0" : track_words[track->parent].alias, track->name);
        if (track->state_alias)
            define_states(out, kind);
    }
    for (const struct type_words *type = point_words; type < point_words + POINT_COUNT; type++)
        put_format(out, "2\t%s\t%s\t\"%s\"\t\"1 1 1\"\n", type->alias,
                   track_words[type->track].alias, type->name);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        put_format(out, "4\t%s\t%s\t\"%s\"\n", variable_words[i].alias,
                   track_words[variable_words[i].track].alias, variable_words[i].name);
    for (enum link link = 0; link < LINK_COUNT; link++) {
        const char *ends = track_words[link_words[link].track].alias;

        put_format(out, "5\t%s\t%s\t%s\t%s\t\"%s\"\n", link_words[link].alias,
                   track_words[link == LINK_MESSAGE ? TRACK_RUN : TRACK_PROGRAM].alias, ends, ends,
                   link_words[link].name);
    }
}

/* ---- Names ---- */

static const struct label *alias_of(struct paje_names *names, const struct trace *trace,
                                    const struct track *track)
{
    struct prefix prefix = prefix_of(trace, track->rank);
    struct labels *labels = &names->labels;

    switch (track->kind) {
    case TRACK_RUN:
        return label_from_format(labels, "MPIroot");
    case TRACK_PROGRAM:
        return label_from_format(labels, "%sp", prefix.text);
    case TRACK_SCHEDULER:
        return label_from_format(labels, "%ssched", prefix.text);
    case TRACK_MEMORY_NODE:
        return label_from_format(labels, "%smn%d", prefix.text, track->node);
    case TRACK_MEMORY_MANAGER:
        return label_from_format(labels, "%smm%d", prefix.text, track->node);
    case TRACK_WORKER:
        return label_from_format(labels, "%sw%d", prefix.text, track->worker);
    case TRACK_MACHINE:
        return label_from_format(labels, "ma%d", track->node);
    case TRACK_MPI_THREAD:
        return label_from_format(labels, "%smpict", prefix.text);
    default:
        return label_from_format(labels, "%st%" PRId64 "%s", prefix.text, track->thread,
                                 track->is_second_role ? "w" : "");
    }
}

static bool claim(struct id_map *taken, const struct label *name)
{
    bool is_free = !id_map_get(taken, (uintptr_t)name);

    id_map_put(taken, (uintptr_t)name, taken);
    return is_free;
}

static enum track_kind track_of_tasks(const struct trace *trace)
{
    return trace->origin == ORIGIN_STARPU ? TRACK_WORKER : TRACK_USER_THREAD;
}

/* A task must not pass for one of its track's own states, nor for another task. */
static void name_task_kinds(struct paje_names *names, const struct trace *trace)
{
    struct id_map taken = { 0 };
    struct buffer text = { 0 };

    claim(&taken, label_from_format(&names->labels, "%s", ""));
    for (const struct state_words *state = state_words; state < state_words + STATE_COUNT;
         state++) {
        if (state->tracks & 1U << track_of_tasks(trace)) {
            claim(&taken, label_from_format(&names->labels, "%s", state->alias));
            claim(&taken, label_from_format(&names->labels, "%s", state->name));
        }
    }
    BUFFER_FOR_EACH (const struct task_kind *, each, &trace->task_kinds) {
        const struct task_kind *kind = *each;
        const struct label **name = &names->task_kinds[kind->index];

        text.length = 0;
        put_label(&text, kind->name, paje_escape);
        while (!claim(&taken, *name = label_from_bytes(&names->labels, text.bytes, text.length)))
            put_format(&text, "%s(task %u)", text.length ? " " : "", kind->index);
    }
    buffer_free(&text);
    id_map_free(&taken);
}

/* ---- Tasks ---- */

static void put_task_colour(struct buffer *out, const struct writing *writing,
                            const struct task_kind *kind)
{
    unsigned rgb[3] = { 0, 153, 102 };
    unsigned full = 255;

    if (kind->colour != NO_COLOUR) {
        for (int i = 0; i < 3; i++)
            rgb[i] = kind->colour >> (16 - 8 * i) & 0xff;
    } else if (writing->options->colours_by_name || writing->trace->origin != ORIGIN_STARPU) {
        colour_of_name(kind->name, rgb);
        full = rgb[0] + rgb[1] + rgb[2];
    }
    for (int i = 0; i < 3; i++) {
        put(out, i ? " " : "");
        put_real(out, full ? (double)rgb[i] / full : 0);
    }
}

static void define_task(struct buffer *out, const struct writing *writing,
                        const struct task_kind *kind, uint64_t context)
{
    static const char *const context_colours[USUAL_CONTEXT_COUNT] = {
        "1 0.39 1", "0 1 0",          "0.87 0.87 0", "0 0.95 1", "0 0 0",
        "0 0 0.5",  "0.41 0.41 0.41", "1 0 1",       "0 0 1",
    };
    const struct paje_names *names = writing->state;
    const char *name = names->task_kinds[kind->index]->text;

    if (context)
        put_format(out, "6\t\"%s\"\tCtx%" PRIu64 "\t\"%s\"\t\"", name, context, name);
    else
        put_format(out, "6\t\"%s\"\t%s\t\"%s\"\t\"", name,
                   track_words[track_of_tasks(writing->trace)].state_alias, name);
    if (context && !writing->options->colours_contexts_by_task)
        put(out, context_colours[(context - 1) % USUAL_CONTEXT_COUNT]);
    else
        put_task_colour(out, writing, kind);
    put(out, "\"\n");
}

static void define_context(struct buffer *out, struct id_map *defined, uint64_t context)
{
    if (!id_map_get(defined, context))
        put_format(out, "3\tCtx%" PRIu64 "\tW\t\"InCtx%" PRIu64 "\"\n", context, context);
    id_map_put(defined, context, defined);
}

static void define_tasks(struct buffer *out, const struct writing *writing)
{
    struct id_map defined = { 0 };

    for (uint64_t context = 1; context <= USUAL_CONTEXT_COUNT; context++)
        define_context(out, &defined, context);
    BUFFER_FOR_EACH (const struct task_kind *, kind, &writing->trace->task_kinds)
        define_task(out, writing, *kind, 0);
    BUFFER_FOR_EACH (struct context_use, use, &writing->trace->context_uses) {
        define_context(out, &defined, use->context);
        define_task(out, writing, use->kind, use->context);
    }
    id_map_free(&defined);
}

static void define_counters(struct buffer *out, struct paje_names *names, const struct trace *trace)
{
    BUFFER_FOR_EACH (const struct counter *, each, &trace->counters) {
        const struct counter *counter = *each;
        const struct label *unit = curve_unit(&names->labels, counter);

        put_format(out, "4\tcounter%u\t%s\t\"", counter->index,
                   track_words[counter->is_machine_wide ? TRACK_MACHINE : TRACK_PROGRAM].alias);
        put_label(out, counter->name, paje_escape);
        put(out, unit->length ? " (" : "");
        put_label(out, unit, paje_escape);
        put(out, unit->length ? ")\"\n" : "\"\n");
    }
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
    names->tracks = new_label_array(names, trace->track_count);
    for (uint32_t i = 0; i < trace->track_count; i++)
        names->tracks[i] = alias_of(names, trace, &trace->tracks[i]);
    names->task_kinds =
        new_label_array(names, BUFFER_COUNT(&trace->task_kinds, const struct task_kind *));
    name_task_kinds(names, trace);

    define_events(out);
    define_types(out, trace);
    define_counters(out, names, trace);
    define_tasks(out, writing);
    put(out, "7\t0.000000\tMPIroot\tMPIP\t0\troot\n");
}

void paje_end(struct writing *writing, struct buffer *out)
{
    struct paje_names *names = writing->state;

    (void)out;
    labels_free(&names->labels);
    free(names);
}
