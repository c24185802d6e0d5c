#include "trace/write/slicer.h"

#include <stdlib.h>

#include "base/log.h"
#include "trace/write/vocabulary.h"

struct slicer_track {
    struct buffer open;   /* uint32_t */
    struct buffer counts; /* struct annotation, for the next pop */
    bool has_estimate;    /* among those */
    bool has_job;         /* for the outermost slice */
    uint64_t job;
};

/* ---- Names ---- */

uint32_t slice_count(const struct trace *trace)
{
    return STATE_COUNT + (uint32_t)BUFFER_COUNT(&trace->task_kinds, void *);
}

uint32_t curve_count(const struct trace *trace)
{
    return VARIABLE_COUNT + (uint32_t)BUFFER_COUNT(&trace->counters, void *);
}

const char *slice_name(const struct trace *trace, uint32_t slice)
{
    if (slice < STATE_COUNT)
        return state_words[slice].name;
    return BUFFER_ITEMS(&trace->task_kinds, const struct task_kind *)[slice - STATE_COUNT]
        ->name->text;
}

static const struct counter *counter_at(const struct trace *trace, uint32_t index)
{
    return BUFFER_ITEMS(&trace->counters, const struct counter *)[index];
}

const char *curve_name(const struct trace *trace, uint32_t curve)
{
    return curve < VARIABLE_COUNT ? variable_words[curve].name
                                  : counter_at(trace, curve - VARIABLE_COUNT)->name->text;
}

const char *curve_unit_name(struct slicer *slicer, uint32_t curve)
{
    if (curve < VARIABLE_COUNT)
        return "";
    return curve_unit(&slicer->labels, counter_at(slicer->trace, curve - VARIABLE_COUNT))->text;
}

const char *annotation_name(const struct trace *trace, uint32_t number)
{
    static const char *const names[FIRST_COUNTER_ANNOTATION] = { "job", "unfinished", "estimated" };

    return number < LENGTH(names)
               ? names[number]
               : counter_at(trace, number - FIRST_COUNTER_ANNOTATION)->name->text;
}

double annotation_scale(const struct trace *trace, uint32_t number)
{
    return number < FIRST_COUNTER_ANNOTATION
               ? 1
               : counter_at(trace, number - FIRST_COUNTER_ANNOTATION)->scale;
}

const char *track_title(struct labels *labels, const struct trace *trace, uint32_t index)
{
    const struct track *track = &trace->tracks[index];
    const char *host = track->detail ? track->detail->text : "";

    if (track->kind == TRACK_MACHINE)
        return label_from_format(labels, "machine %s", host)->text;
    if (track->kind != TRACK_PROGRAM)
        return track->name->text;
    return label_from_format(labels, "rank %d%s%s", trace_rank_of(trace, index)->rank,
                             *host ? " on " : "", host)
        ->text;
}

/* ---- Slices ---- */

static void enter(struct slicer *slicer, const struct entry *at, uint32_t slice)
{
    BUFFER_ADD(&slicer->tracks[at->track].open, uint32_t, slice);
    if (slice != STATE_NOTHING)
        slicer->calls->enter(slicer, at, slice);
}

static void leave(struct slicer *slicer, const struct entry *at)
{
    struct slicer_track *track = &slicer->tracks[at->track];

    if (track->open.length == 0)
        return;
    track->open.length -= sizeof(uint32_t);
    slicer->annotations.length = 0;
    if (track->counts.length > 0)
        buffer_append(&slicer->annotations, track->counts.bytes, track->counts.length);
    if (track->has_job && track->open.length == 0)
        BUFFER_ADD(&slicer->annotations, struct annotation, JOB_ANNOTATION, (int64_t)track->job);
    if (track->has_estimate)
        BUFFER_ADD(&slicer->annotations, struct annotation, ESTIMATED_ANNOTATION, 1);
    if (at->flags & ENTRY_UNFINISHED)
        BUFFER_ADD(&slicer->annotations, struct annotation, UNFINISHED_ANNOTATION, 1);
    track->has_estimate = false;
    track->has_job &= track->open.length > 0;
    track->counts.length = 0;

    uint32_t slice = BUFFER_ITEMS(&track->open, uint32_t)[BUFFER_COUNT(&track->open, uint32_t)];
    if (slice != STATE_NOTHING)
        slicer->calls->leave(slicer, at, slice);
}

static void leave_all(struct slicer *slicer, const struct entry *at)
{
    while (slicer->tracks[at->track].open.length > 0)
        leave(slicer, at);
}

static void take(struct slicer *slicer, const struct entry *entry)
{
    const union any_entry *any = (const union any_entry *)entry;
    struct slicer_track *track = &slicer->tracks[entry->track];

    switch (entry->kind) {
    case ENTRY_SET:
    case ENTRY_SET_IN_JOB:
        leave_all(slicer, entry);
        /* fall through */
    case ENTRY_PUSH:
        enter(slicer, entry, entry->what);
        break;
    case ENTRY_TASK:
        leave_all(slicer, entry);
        /* fall through */
    case ENTRY_REGION:
        enter(slicer, entry, STATE_COUNT + any->task.kind->index);
        break;
    case ENTRY_POP:
        leave(slicer, entry);
        break;
    case ENTRY_TRACK_END:
        leave_all(slicer, entry);
        slicer->calls->other(slicer, entry);
        break;
    case ENTRY_DETAILS:
        track->has_job = true;
        track->job = any->details.job;
        break;
    case ENTRY_COUNT:
        track->has_estimate |= entry->flags & ENTRY_ESTIMATED;
        if (any->count.count != NO_COUNT)
            BUFFER_ADD(&track->counts, struct annotation,
                       FIRST_COUNTER_ANNOTATION + any->count.counter->index, any->count.count);
        break;
    case ENTRY_VARIABLE:
        slicer->calls->value(slicer, entry, entry->what, any->variable.value);
        break;
    case ENTRY_SAMPLE:
        if (any->count.count != NO_COUNT)
            slicer->calls->value(slicer, entry, VARIABLE_COUNT + any->count.counter->index,
                                 sample_value(&any->count));
        break;
    default:
        slicer->calls->other(slicer, entry);
    }
}

void slicer_begin(struct slicer *slicer, const struct slicer_calls *calls,
                  const struct trace *trace)
{
    *slicer = (struct slicer){ calls, trace };
    slicer->tracks = must_have(calloc(trace->track_count, sizeof *slicer->tracks));
}

void slicer_take(struct slicer *slicer, const struct batch *batch)
{
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        slicer->last_ns = entry->time_ns;
        take(slicer, entry);
    }
}

void slicer_end(struct slicer *slicer)
{
    for (uint32_t track = 0; track < slicer->trace->track_count; track++) {
        leave_all(slicer, &(struct entry){ slicer->last_ns, track });
        buffer_free(&slicer->tracks[track].open);
        buffer_free(&slicer->tracks[track].counts);
    }
    buffer_free(&slicer->annotations);
    free(slicer->tracks);
}
