/* Version 1: blocks of a fixed size, whose records are whole words with a checksum each. */
#include <sys/param.h>

#include "base/command/progress.h"
#include "recording/format_1.h"
#include "recording/records.h"
#include "trace/read/recording/decoder.h"
#include "trace/read/recording/versions.h"

static bool read_whole_header(struct rank_file *file, struct v1_header *header)
{
    return file->input.size >= sizeof *header &&
           input_read(&file->input, header, sizeof *header, 0);
}

static bool read_header(struct rank_file *file)
{
    struct v1_header header;

    if (!read_whole_header(file, &header))
        return false;
    memcpy(file->header.losses, header.losses, sizeof header.losses);
    /* It does not say, so it may have some. */
    file->header.features[FEATURE_MACHINE_COUNTS] = true;
    return true;
}

/* ---- The index ---- */

static void add_place(struct rank_file *file, uint64_t offset)
{
    uint64_t head[3] = { 0 };
    bool is_read =
        input_read(&file->input, head, MIN(sizeof head, file->input.size - offset), offset);
    uint32_t used = (uint32_t)head[2];

    /* Its writer ended between taking the place and filling it. */
    if (is_read && head[0] == 0)
        return;
    if (!is_read || head[0] > offset / V1_BLOCK_SIZE || head[2] != v1_block_used(used) ||
        used > V1_BLOCK_WORDS) {
        rank_file_note_damage(file, offset);
        return;
    }
    BUFFER_ADD(&file->places, struct block_place, head[0], head[1] * V1_BLOCK_WORDS, offset, used,
               V1_BLOCK_WORDS - used, .inner_rank = -1);
}

static bool names_its_stream(const struct block_place *place)
{
    return place->offset == place->stream * V1_BLOCK_SIZE;
}

/* The block that names a stream was written in place, and copied when it was full. If it and a copy
 * have one position, it is whole unless it has been emptied. */
static int preference(const struct block_place *place)
{
    if (!names_its_stream(place))
        return 1;
    return place->size ? 0 : 2;
}

static int compare_places(const void *left, const void *right)
{
    const struct block_place *a = left;
    const struct block_place *b = right;

    if (a->stream != b->stream)
        return COMPARE(a->stream, b->stream);
    if (a->position != b->position)
        return COMPARE(a->position, b->position);
    return preference(a) != preference(b) ? preference(a) - preference(b)
                                          : COMPARE(a->offset, b->offset);
}

static void index_blocks(struct rank_file *file)
{
    struct v1_header header = { 0 };
    uint64_t stream_count = 0;

    for (uint64_t offset = V1_BLOCK_SIZE; offset < file->input.size; offset += V1_BLOCK_SIZE)
        add_place(file, offset);
    BUFFER_FOR_EACH (const struct block_place, place, &file->places)
        stream_count += names_its_stream(place);
    rank_file_sort(file, compare_places);
    if (read_whole_header(file, &header) && stream_count < header.stream_count)
        rank_file_note_damage(file, 0);
}

/* ---- Records ---- */

static bool take(struct cursor *cursor, void *bytes, size_t size)
{
    if (cursor_left(cursor) < size)
        return false;
    memcpy(bytes, cursor->at, size);
    cursor->at += size;
    return true;
}

/* Empty past the last. */
static const struct label *take_text(const struct rank_decoder *decoder, struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    size_t length = strnlen(text, cursor_left(cursor));

    cursor->at += MIN(length + 1, cursor_left(cursor));
    return label_from_bytes(&decoder->rank->labels, text, length);
}

static bool on_thread(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct v1_thread thread;

    if (!take(cursor, &thread, sizeof thread))
        return false;
    decoder_enter_thread(decoder,
                         (struct recorded_thread){ thread.number, thread.process_id,
                                                   thread.thread_id, take_text(decoder, cursor) });
    return true;
}

static const struct counter *take_counter(struct rank_decoder *decoder, struct cursor *cursor)
{
    uint64_t numbers[2];

    if (!take(cursor, numbers, sizeof numbers))
        return NULL;

    const struct label *name = take_text(decoder, cursor);
    return decoder_define_counter(decoder, numbers[0], number_to_double(numbers[1]), name,
                                  take_text(decoder, cursor));
}

static bool on_counter(struct rank_decoder *decoder, struct cursor *cursor)
{
    return decoder_add_counter(decoder, take_counter(decoder, cursor));
}

static bool on_metric(struct rank_decoder *decoder, struct cursor *cursor)
{
    struct metric metric = { take_counter(decoder, cursor) };

    metric.formula = take_text(decoder, cursor);
    for (size_t i = 0; i < LENGTH(metric.terms); i++)
        metric.terms[i] = take_text(decoder, cursor);
    return decoder_add_metric(decoder, &metric);
}

static bool on_begin(struct rank_decoder *decoder, struct cursor *cursor)
{
    int64_t time_ns;

    if (!take(cursor, &time_ns, sizeof time_ns))
        return false;

    struct slice_kind kind = { take_text(decoder, cursor), CATEGORY_REGION };
    return decoder_begin_region(decoder, time_ns, rank_slice_kind(decoder->rank, kind));
}

static bool take_counts(struct rank_decoder *decoder, struct cursor *cursor, int64_t *time_ns)
{
    uint64_t estimates;

    if (!take(cursor, time_ns, sizeof *time_ns) || !take(cursor, &estimates, sizeof estimates))
        return false;
    for (size_t i = 0; i < decoder_count_counters(decoder); i++) {
        int64_t count;

        if (!take(cursor, &count, sizeof count))
            return false;
        decoder_set_count(decoder, i, count, estimates);
    }
    return true;
}

static bool on_end(struct rank_decoder *decoder, struct cursor *cursor)
{
    int64_t time_ns;

    if (!take_counts(decoder, cursor, &time_ns))
        return false;
    decoder_end_region(decoder, time_ns);
    return true;
}

static bool on_counts(struct rank_decoder *decoder, struct cursor *cursor)
{
    uint64_t length_ns;
    int64_t time_ns;

    return take(cursor, &length_ns, sizeof length_ns) && take_counts(decoder, cursor, &time_ns) &&
           decoder_add_interval(decoder, time_ns, length_ns);
}

static bool on_note(struct rank_decoder *decoder, struct cursor *cursor)
{
    rank_note(decoder->rank, take_text(decoder, cursor), false);
    return true;
}

static bool on_finish(struct rank_decoder *decoder, struct cursor *cursor)
{
    int64_t numbers[2];

    if (!take(cursor, numbers, sizeof numbers))
        return false;
    decoder_set_end(decoder, numbers[0], (int)numbers[1]);
    return true;
}

static bool on_abandon(struct rank_decoder *decoder, struct cursor *cursor)
{
    (void)cursor;
    if (decoder->stack.depth > 0)
        decoder_set_depth(decoder, decoder->stack.depth - 1);
    return true;
}

static bool take_record(struct rank_file *file, struct rank_decoder *decoder,
                        const uint64_t *record)
{
    static bool (*const handlers[])(struct rank_decoder *, struct cursor *) = {
        [V1_THREAD] = on_thread, [V1_COUNTER] = on_counter, [V1_BEGIN] = on_begin,
        [V1_END] = on_end,       [V1_COUNTS] = on_counts,   [V1_METRIC] = on_metric,
        [V1_NOTE] = on_note,     [V1_FINISH] = on_finish,   [V1_ABANDON] = on_abandon,
    };
    struct cursor cursor = { (const uint8_t *)(record + 1),
                             (const uint8_t *)(record + 1 + v1_record_length(*record)) };
    unsigned type = v1_record_type(*record);

    if (type >= LENGTH(handlers) || !handlers[type]) {
        file->unknown_count++;
        return true;
    }
    return (decoder->has_thread || type == V1_THREAD) && handlers[type](decoder, &cursor);
}

static bool read_block(void *state, struct rank_file *file, const struct block_place *place,
                       struct rank_decoder *decoder)
{
    struct v1_block *block = state;
    size_t head_size = offsetof(struct v1_block, words);
    size_t size = MIN(head_size + 8 * (size_t)place->size, file->input.size - place->offset);
    bool is_read = size >= head_size && input_read(&file->input, block, size, place->offset);
    size_t length = is_read ? (size - head_size) / 8 : 0;
    size_t at = 0;

    for (; at < length; at += 1 + v1_record_length(block->words[at])) {
        const uint64_t *record = &block->words[at];

        if (v1_record_length(*record) >= length - at || *record != v1_record_head(block, record) ||
            !take_record(file, decoder, record))
            break;
    }
    if (at < place->size) {
        rank_file_note_damage(file, place->offset);
        decoder_lose_thread(decoder);
    }
    progress_advance(V1_BLOCK_SIZE);
    return true;
}

const struct file_version file_version_1 = { read_header, index_blocks, read_block,
                                             sizeof(struct v1_block) };
