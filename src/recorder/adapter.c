#include "recorder/adapter.h"

#include "recorder/call.h"

/* Like an end, it is saved at once if nobody else would save it. */
static int put(struct region_thread *thread, struct record_parts record, uint64_t time_ns)
{
    struct stream *stream = &thread->stream;
    int result = region_thread_make_room(thread, record_room(record));

    if (result < 0)
        return result;
    stream_put_at(stream, record, time_ns);
    if (!saver_word_is_held(stream->saver_word))
        stream_save_often(stream);
    return 0;
}

/* Stores the track as records give it. */
static int define_track(struct region_thread *thread, struct tally_track track, uint64_t *number)
{
    struct name *name;
    int result = track.name ? region_thread_name(thread, track.name, &name) : 0;

    *number = 0;
    if (!track.name || result < 0)
        return result;
    *number = name->number + 1U;
    if (!name->is_track)
        result = put(thread, RECORD_PARTS(RECORD_TRACK, NUMBERS(name->number, track.kind)),
                     thread->stream.last_ns);
    name->is_track = result == 0;
    return result;
}

static int put_slice(struct region_thread *thread, const void *argument)
{
    const struct tally_slice *slice = argument;
    struct name *name;
    uint64_t generation;
    uint64_t track;

    if (!thread->stream.recording)
        return 0;
    /* The second name may fill the table, and the first is then forgotten. */
    do {
        int result = define_track(thread, slice->track, &track);

        generation = thread->stream.generation;
        if (result < 0 || (result = region_thread_name(thread, slice->name, &name)) < 0)
            return result;
    } while (generation != thread->stream.generation);
    return put(thread,
               RECORD_PARTS(RECORD_SLICE,
                            NUMBERS(track, name->number, slice->category,
                                    slice->end_ns - slice->begin_ns, (uint64_t)slice->bytes + 1)),
               slice->end_ns);
}

static int put_flow_end(struct region_thread *thread, const void *argument)
{
    const struct tally_flow_end *end = argument;
    uint64_t track;

    if (!thread->stream.recording)
        return 0;

    int result = define_track(thread, end->track, &track);
    if (result < 0)
        return result;
    if (end->kind == RECORDED_SEND || end->kind == RECORDED_RECEIVE)
        recording_add_feature(thread->stream.recording, FEATURE_MESSAGES);
    return put(thread,
               RECORD_PARTS(RECORD_FLOW, NUMBERS(track, end->kind, end->id, end->bytes,
                                                 (uint64_t)end->peer + 1, end->communicator)),
               end->time_ns);
}

static int note_if_lost(int result)
{
    if (result < 0)
        process_note_lost_regions();
    return result;
}

int tally_record_slice(const struct tally_slice *slice)
{
    if (!slice->track.name || slice->end_ns < slice->begin_ns)
        return fail(TALLY_EINVAL,
                    "a slice needs a track's name, and must not end before it begins");
    return note_if_lost(recorder_call_with(put_slice, slice, slice->name, "record"));
}

int tally_record_flow_end(const struct tally_flow_end *end)
{
    return note_if_lost(recorder_call_with(put_flow_end, end, "", "record"));
}
