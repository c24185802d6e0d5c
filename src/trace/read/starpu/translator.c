/* In StarPU's timeline a state that is set replaces all that are open on its track, even a task. In
 * the model a task lasts until its own end, whatever its thread does meanwhile. */
#include "trace/read/starpu/translator.h"

#include <inttypes.h>
#include <sys/param.h>

#include "trace/starpu/vocabulary.h"

struct track_state {
    struct slice_stack stack;
    int64_t last_ns;
    const struct slice_kind *outermost; /* NULL if no slice is open */
    bool is_known, is_worker;
};

void translator_init(struct translator *translator, struct rank *rank)
{
    *translator = (struct translator){ rank, trace_wants(rank->trace, TOPIC_DETAILS) };
}

static ALWAYS_INLINE struct track_state *track_of(struct translator *self, uint32_t index)
{
    struct track_state *track = buffer_item_at(&self->tracks, index, sizeof *track);

    if (unlikely(!track->is_known)) {
        track->stack.track = index;
        track->is_worker = self->rank->tracks[index]->kind == TRACK_WORKER;
        track->is_known = true;
    }
    return track;
}

/* Threads that share a track may record slightly out of order. */
static int64_t advance(struct track_state *track, int64_t time_ns)
{
    return track->last_ns = MAX(track->last_ns, time_ns);
}

/* ---- Slices ---- */

static enum category category_of(enum state state)
{
    switch (state) {
    case STATE_INITIALIZING:
    case STATE_DEINITIALIZING:
        return CATEGORY_SETUP;
    case STATE_IDLE:
    case STATE_SLEEPING:
        return CATEGORY_IDLE;
    default:
        return CATEGORY_OVERHEAD;
    }
}

static const struct slice_kind *kind_of(struct translator *self, enum state state)
{
    if (unlikely(!self->states[state])) {
        const struct label *name =
            label_from_format(&self->rank->labels, "%s", state_names[state].name);

        self->states[state] =
            rank_slice_kind(self->rank, (struct slice_kind){ name, category_of(state) });
    }
    return self->states[state];
}

static bool is_in_task(const struct track_state *track)
{
    return track->outermost && track->outermost->category == CATEGORY_TASK;
}

static void begin_slice(struct translator *self, struct track_state *track, int64_t time_ns,
                        const struct slice_kind *kind)
{
    if (track->stack.depth == 0)
        track->outermost = kind;
    slice_stack_begin(&track->stack, self->out, advance(track, time_ns), kind);
}

static void end_slices_above(struct translator *self, struct track_state *track, int64_t time_ns,
                             uint32_t depth)
{
    while (track->stack.depth > depth) {
        bool is_task = track->stack.depth == 1 && is_in_task(track);

        slice_stack_end(&track->stack, self->out, advance(track, time_ns),
                        is_task ? ENTRY_UNFINISHED : 0, NULL, 0);
    }
    if (depth == 0)
        track->outermost = NULL;
}

static void set_state(struct translator *self, struct track_state *track, const struct entry *entry)
{
    if (is_in_task(track))
        return;

    const struct slice_kind *kind = entry->flags & ENTRY_PAUSED ? NULL : kind_of(self, entry->what);
    /* With no details, states of one category that follow each other are one slice. */
    if (!self->wants_details && kind && track->outermost &&
        kind->category == track->outermost->category)
        return;
    end_slices_above(self, track, entry->time_ns, 0);
    if (kind)
        begin_slice(self, track, entry->time_ns, kind);
}

/* A worker's outermost slice says what it is busy with, so pushed states only go inside that. */
static void push_or_pop(struct translator *self, struct track_state *track,
                        const struct entry *entry)
{
    uint32_t depth = track->stack.depth;
    uint32_t least_depth = track->is_worker ? 1 : 0;

    if (entry->flags & ENTRY_PAUSED || depth < least_depth)
        return;
    if (entry->kind == ENTRY_PUSH)
        begin_slice(self, track, entry->time_ns, kind_of(self, entry->what));
    else if (depth > least_depth)
        end_slices_above(self, track, entry->time_ns, depth - 1);
}

static const struct counter *counter_of_code(struct rank *rank, uint32_t code)
{
    const char *preset = papi_code_name(code);
    const struct label *name = preset ? label_from_format(&rank->labels, "%s", preset)
                                      : label_from_format(&rank->labels, "0x%" PRIx32, code);

    if (!preset)
        rank_note(rank,
                  label_from_format(&rank->labels,
                                    "%s is a native event of PAPI's, of which the trace has only "
                                    "that code; see STARPU_PROF_PAPI_EVENTS",
                                    name->text),
                  true);
    return rank_counter(rank, (struct counter){ name, label_from_bytes(&rank->labels, "", 0), 1 });
}

static void end_task(struct translator *self, struct track_state *track,
                     const struct task_end_entry *end)
{
    struct buffer *arguments = &self->arguments;

    if (!is_in_task(track))
        return;
    end_slices_above(self, track, end->entry.time_ns, end->task ? 1 : 0);
    if (!end->task)
        return;

    const struct task *owner = end->task->is_anonymous ? end->task->work->owner : end->task;
    arguments->length = 0;
    if (owner)
        BUFFER_ADD(arguments, struct argument, ARGUMENT_JOB, .value = (int64_t)owner->job);
    BUFFER_ADD(arguments, struct argument, ARGUMENT_BYTES, .value = (int64_t)end->size);
    BUFFER_ADD(arguments, struct argument, ARGUMENT_FOOTPRINT, .value = end->footprint);
    for (uint32_t i = 0; i < end->count_count; i++)
        BUFFER_ADD(arguments, struct argument, ARGUMENT_COUNT, .value = end->counts[i].value,
                   .counter = counter_of_code(self->rank, end->counts[i].papi_code));
    slice_stack_end(&track->stack, self->out, advance(track, end->entry.time_ns), 0,
                    BUFFER_ITEMS(arguments, struct argument),
                    BUFFER_COUNT(arguments, struct argument));
    track->outermost = NULL;
}

/* ---- The rest ---- */

static void add_level(struct translator *self, const struct variable_entry *variable)
{
    const struct entry *entry = &variable->entry;
    const struct counter **counter = &self->variables[entry->what];

    if (!*counter) {
        const struct type_names *type = &variable_names[entry->what];
        struct labels *labels = &self->rank->labels;
        const char *prefix = type->track == TRACK_MPI_THREAD ? "MPI " : "";

        *counter = rank_counter(
            self->rank, (struct counter){ label_from_format(labels, "%s%s", prefix, type->name),
                                          label_from_bytes(labels, "", 0), 1, .is_gauge = true,
                                          .is_level = true });
    }
    TIMELINE_ADD(self->out, struct level_entry, { entry->time_ns, entry->track, ENTRY_LEVEL },
                 *counter, variable->value);
}

static void add_transfer(struct translator *self, struct batch *batch,
                         const struct link_entry *link)
{
    struct flow flow = { FLOW_TRANSFER,
                         { link->entry.time_ns, NO_JOB, link->entry.track },
                         { MAX(link->other_end_ns, link->entry.time_ns), NO_JOB,
                           link->other_track },
                         link->size };

    buffer_append(&batch->topics[TOPIC_FLOWS], &flow, sizeof flow);
    if (self->wants_details)
        timeline_add_transfer(self->out, &flow, link_names[link->entry.what].name,
                              self->rank->index, self->transfer_count++);
}

static void take_detail(struct translator *self, struct track_state *track,
                        const struct entry *entry)
{
    if (entry->kind == ENTRY_PUSH || entry->kind == ENTRY_POP) {
        push_or_pop(self, track, entry);
    } else if (entry->kind == ENTRY_TEXT) {
        TIMELINE_ADD(self->out, struct mark_entry, { entry->time_ns, entry->track, ENTRY_MARK },
                     ((const struct text_entry *)entry)->text);
    } else if (entry->kind == ENTRY_TRACK_BEGIN) {
        TIMELINE_ADD(self->out, struct entry, entry->time_ns, entry->track, ENTRY_TRACK_BEGIN);
    } else if (entry->kind == ENTRY_TRACK_END) {
        end_slices_above(self, track, entry->time_ns, 0);
        TIMELINE_ADD(self->out, struct entry, advance(track, entry->time_ns), entry->track,
                     ENTRY_TRACK_END);
    }
}

static void take_entry(struct translator *self, struct batch *batch, const struct entry *entry)
{
    struct track_state *track = track_of(self, entry->track);

    if (entry->kind == ENTRY_SET || entry->kind == ENTRY_SET_IN_JOB) {
        if (track->is_worker || self->wants_details)
            set_state(self, track, entry);
    } else if (entry->kind == ENTRY_TASK) {
        end_slices_above(self, track, entry->time_ns, 0);
        begin_slice(self, track, entry->time_ns, ((const struct task_entry *)entry)->kind);
    } else if (entry->kind == ENTRY_TASK_END) {
        end_task(self, track, (const struct task_end_entry *)entry);
    } else if (entry->kind == ENTRY_VARIABLE) {
        if (trace_wants(self->rank->trace, TOPIC_LEVELS))
            add_level(self, (const struct variable_entry *)entry);
    } else if (entry->kind == ENTRY_LINK_BEGIN) {
        if (entry->what != LINK_MESSAGE)
            add_transfer(self, batch, (const struct link_entry *)entry);
    } else if (self->wants_details) {
        take_detail(self, track, entry);
    }
}

void translator_take(struct translator *translator, struct batch *batch)
{
    if (!trace_wants(translator->rank->trace, TOPIC_TIMELINE))
        return;
    translator->out = &batch->topics[TOPIC_TIMELINE];
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_STARPU_TIMELINE])
        take_entry(translator, batch, entry);
    if (batch->is_last)
        BUFFER_FOR_EACH (struct track_state, track, &translator->tracks)
            end_slices_above(translator, track, translator->rank->end_ns, 0);
}

void translator_free(struct translator *translator)
{
    BUFFER_FOR_EACH (struct track_state, track, &translator->tracks)
        slice_stack_free(&track->stack);
    buffer_free(&translator->tracks);
    buffer_free(&translator->arguments);
}
