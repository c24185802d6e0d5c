#include "trace/read/recording/decoder.h"

#include <sys/param.h>

/* 36 years, so that sums of a few times cannot overflow. */
static const int64_t TIME_MAX_NS = 1LL << 60;

/* What is left of a record. */
struct cursor {
    const char *at, *end;
};

int64_t time_since(int64_t origin_ns, int64_t time_ns)
{
    return time_ns <= origin_ns ? 0 : MIN(time_ns - origin_ns, TIME_MAX_NS);
}

static bool take(struct cursor *cursor, void *bytes, size_t size)
{
    if ((size_t)(cursor->end - cursor->at) < size)
        return false;
    memcpy(bytes, cursor->at, size);
    cursor->at += size;
    return true;
}

/* Empty past the last. */
static const struct label *take_text(const struct rank_decoder *decoder, struct cursor *cursor)
{
    const char *text = cursor->at;
    size_t length = strnlen(text, (size_t)(cursor->end - text));

    cursor->at += MIN(length + 1, (size_t)(cursor->end - text));
    return label_from_bytes(&decoder->rank->labels, text, length);
}

/* A thread's time never runs backwards. */
static int64_t advance_to(struct rank_decoder *decoder, int64_t time_ns)
{
    decoder->last_ns = MAX(decoder->last_ns, time_since(decoder->origin_ns, time_ns));
    decoder->rank->end_ns = MAX(decoder->rank->end_ns, decoder->last_ns);
    return decoder->last_ns;
}

/* ---- Threads and their columns ---- */

static uint32_t track_of_thread(struct rank_decoder *decoder, const struct thread_record *thread,
                                const struct label *name)
{
    struct labels *labels = &decoder->rank->labels;
    size_t track = id_map_get_index(&decoder->tracks_by_thread, thread->number);

    if (thread->number == RECORDING_SAMPLER)
        return RANK_TRACK;
    if (track != SIZE_MAX)
        return (uint32_t)track;

    struct track added = {
        .kind = TRACK_THREAD,
        .name = label_from_format(labels, "Thread%u", thread->number - 1),
        .detail = label_from_format(labels, "%s, process %d, thread %d", name->text,
                                    thread->process, thread->thread),
        .id = thread->number - 1,
    };
    track = rank_add_track(decoder->rank, added);
    id_map_put_index(&decoder->tracks_by_thread, thread->number, track);
    return (uint32_t)track;
}

static bool on_thread(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct thread_record thread;

    if (!take(cursor, &thread, sizeof thread))
        return false;

    uint32_t track = track_of_thread(decoder, &thread, take_text(decoder, cursor));
    if (decoder->has_thread && track != decoder->stack.track)
        rank_decoder_break(decoder, true);
    decoder->has_thread = true;
    decoder->stack.track = track;
    decoder->columns.length = 0;
    return true;
}

static bool take_counter(struct rank_decoder *decoder, struct cursor *cursor,
                         struct counter *counter)
{
    struct column_record column;

    if (!take(cursor, &column, sizeof column) || !(column.scale > 1e-30 && column.scale < 1e30))
        return false;
    *counter = (struct counter){ .name = take_text(decoder, cursor),
                                 .scale = column.scale,
                                 .is_gauge = column.flags & (COLUMN_GAUGE | COLUMN_METRIC),
                                 .is_machine_wide = column.flags & COLUMN_MACHINE_WIDE,
                                 .is_metric = column.flags & COLUMN_METRIC,
                                 .is_signed = column.flags & COLUMN_SIGNED };
    counter->unit = take_text(decoder, cursor);
    return true;
}

static bool on_column(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct counter described;

    if (!take_counter(decoder, cursor, &described))
        return false;

    const struct counter *counter = rank_counter(decoder->rank, described);
    BUFFER_FOR_EACH (const struct counter *, earlier, &decoder->columns)
        if (*earlier == counter)
            counter = NULL;
    BUFFER_ADD(&decoder->columns, const struct counter *, counter);
    return true;
}

/* ---- Regions ---- */

static bool is_in_regions(const struct rank_decoder *decoder)
{
    return decoder->stack.track != RANK_TRACK;
}

static bool on_begin(struct rank_decoder *decoder, struct cursor *cursor)
{
    int64_t time_ns;

    if (!is_in_regions(decoder) || !take(cursor, &time_ns, sizeof time_ns))
        return false;

    struct slice_kind kind = { take_text(decoder, cursor), CATEGORY_REGION };
    slice_stack_begin(&decoder->stack, decoder->out, advance_to(decoder, time_ns),
                      rank_slice_kind(decoder->rank, kind));
    return true;
}

static bool take_counts(const struct rank_decoder *decoder, struct cursor *cursor,
                        struct counts_record *record)
{
    return take(cursor, record, sizeof *record) &&
           (size_t)(cursor->end - cursor->at) / 8 >= BUFFER_COUNT(&decoder->columns, void *);
}

static struct argument next_count(const struct rank_decoder *decoder, struct cursor *cursor,
                                  const struct counts_record *record, size_t column)
{
    struct argument count = {
        .key = ARGUMENT_COUNT,
        .is_estimate = record->estimates & column_bit(column),
        .counter = BUFFER_ITEMS(&decoder->columns, const struct counter *)[column],
    };

    take(cursor, &count.value, sizeof count.value);
    return count;
}

static bool on_end(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct counts_record record;

    if (!take_counts(decoder, cursor, &record))
        return false;
    /* Its beginning was lost. */
    if (decoder->stack.depth == 0)
        return true;

    struct buffer *arguments = &decoder->arguments;
    arguments->length = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&decoder->columns, void *); i++) {
        struct argument count = next_count(decoder, cursor, &record, i);

        if (count.counter)
            buffer_append(arguments, &count, sizeof count);
    }
    slice_stack_end(&decoder->stack, decoder->out, advance_to(decoder, record.time_ns), 0,
                    BUFFER_ITEMS(arguments, struct argument),
                    BUFFER_COUNT(arguments, struct argument));
    return true;
}

static void pop_unfinished(struct rank_decoder *decoder, int64_t end_ns)
{
    slice_stack_end(&decoder->stack, decoder->out, end_ns, ENTRY_UNFINISHED, NULL, 0);
}

static bool on_abandon(struct rank_decoder *decoder, struct cursor *cursor)
{
    (void)cursor;
    if (decoder->stack.depth > 0)
        pop_unfinished(decoder, decoder->last_ns);
    return true;
}

/* ---- Samples ---- */

static uint32_t track_of_counter(struct rank_decoder *decoder, const struct counter *counter)
{
    if (!counter->is_machine_wide)
        return RANK_TRACK;
    if (!decoder->machine_track)
        decoder->machine_track = rank_share_track(decoder->rank, decoder->machine->track);
    return decoder->machine_track;
}

static bool is_covered(const struct machine *machine, struct span span)
{
    BUFFER_FOR_EACH (const struct span, covered, &machine->covered)
        if (span.begin_ns < covered->end_ns && span.end_ns > covered->begin_ns)
            return true;
    return false;
}

static void extend(struct span *span, struct span more)
{
    *span = (struct span){ span->end_ns ? span->begin_ns : more.begin_ns, more.end_ns };
}

static bool on_sample(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct counts_record record;
    uint64_t length_ns;

    if (is_in_regions(decoder) || !take(cursor, &length_ns, sizeof length_ns) ||
        !take_counts(decoder, cursor, &record))
        return false;

    int64_t earliest_ns = decoder->last_ns;
    struct span span = { .end_ns = MAX(advance_to(decoder, record.time_ns), earliest_ns + 1) };
    span.begin_ns =
        span.end_ns - (int64_t)MIN(MAX(length_ns, 1), (uint64_t)(span.end_ns - earliest_ns));

    bool is_repeated = is_covered(decoder->machine, span);
    for (size_t i = 0; i < BUFFER_COUNT(&decoder->columns, void *); i++) {
        struct argument sample = next_count(decoder, cursor, &record, i);

        if (!sample.counter || (sample.counter->is_machine_wide && is_repeated))
            continue;
        TIMELINE_ADD(decoder->out, struct counter_entry,
                     { span.begin_ns, track_of_counter(decoder, sample.counter), ENTRY_COUNTER,
                       .flags = sample.is_estimate ? ENTRY_ESTIMATED : 0 },
                     sample.counter, sample.value, span.end_ns - span.begin_ns);
        if (sample.counter->is_machine_wide)
            extend(&decoder->of_machine, span);
    }
    return true;
}

/* ---- What holds for the run ---- */

static bool on_metric(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct metric metric = { 0 };
    struct counter described;

    if (!take_counter(decoder, cursor, &described))
        return false;
    metric.counter = rank_counter(decoder->rank, described);
    metric.formula = take_text(decoder, cursor);
    while (metric.term_count < LENGTH(metric.terms) &&
           (metric.terms[metric.term_count] = take_text(decoder, cursor))->length > 0)
        metric.term_count++;
    rank_add_metric(decoder->rank, &metric);
    return true;
}

static bool on_note(struct rank_decoder *decoder, struct cursor *cursor)
{
    rank_note(decoder->rank, take_text(decoder, cursor), false);
    return true;
}

static bool on_finish(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct finish_record finish;

    if (!take(cursor, &finish, sizeof finish))
        return false;
    advance_to(decoder, finish.time_ns);
    decoder->rank->has_exit_status = true;
    decoder->rank->exit_status = (int)finish.exit_status;
    return true;
}

bool rank_decoder_take(struct rank_decoder *decoder, const uint64_t *words, size_t count)
{
    static bool (*const handlers[])(struct rank_decoder *, struct cursor *) = {
        [RECORD_THREAD] = on_thread, [RECORD_COLUMN] = on_column, [RECORD_BEGIN] = on_begin,
        [RECORD_END] = on_end,       [RECORD_SAMPLE] = on_sample, [RECORD_METRIC] = on_metric,
        [RECORD_NOTE] = on_note,     [RECORD_FINISH] = on_finish, [RECORD_ABANDON] = on_abandon,
    };

    for (const uint64_t *head = words; head < words + count; head += 1 + record_length_of(*head)) {
        struct cursor cursor = { (const char *)(head + 1),
                                 (const char *)(head + 1 + record_length_of(*head)) };
        unsigned type = record_type_of(*head);

        if (type >= LENGTH(handlers) || !handlers[type])
            decoder->unknown_count++;
        else if ((!decoder->has_thread && type != RECORD_THREAD) ||
                 !handlers[type](decoder, &cursor))
            return false;
    }
    return true;
}

void rank_decoder_break(struct rank_decoder *decoder, bool is_end_of_lane)
{
    int64_t end_ns = is_end_of_lane ? decoder->rank->end_ns : decoder->last_ns;
    bool had_open = decoder->stack.depth > 0;

    while (decoder->stack.depth > 0)
        pop_unfinished(decoder, end_ns);
    if (is_end_of_lane && decoder->has_thread && is_in_regions(decoder))
        TIMELINE_ADD(decoder->out, struct entry, had_open ? end_ns : decoder->last_ns,
                     decoder->stack.track, ENTRY_TRACK_END);
    if (decoder->of_machine.end_ns)
        buffer_append(&decoder->machine->covered, &decoder->of_machine, sizeof decoder->of_machine);
    decoder->of_machine = (struct span){ 0 };
    decoder->has_thread = false;
    if (is_end_of_lane)
        decoder->last_ns = decoder->rank->begin_ns;
}

void rank_decoder_begin(struct rank_decoder *decoder)
{
    struct rank *rank = decoder->rank;

    decoder->last_ns = rank->end_ns = rank->begin_ns;
    TIMELINE_ADD(decoder->out, struct entry, rank->begin_ns, RANK_TRACK, ENTRY_TRACK_BEGIN);
}

void rank_decoder_end(struct rank_decoder *decoder)
{
    rank_decoder_break(decoder, true);
    TIMELINE_ADD(decoder->out, struct entry, decoder->rank->end_ns, RANK_TRACK, ENTRY_TRACK_END);
}

void rank_decoder_free(struct rank_decoder *decoder)
{
    id_map_free(&decoder->tracks_by_thread);
    buffer_free(&decoder->columns);
    buffer_free(&decoder->arguments);
    slice_stack_free(&decoder->stack);
    *decoder = (struct rank_decoder){ 0 };
}
