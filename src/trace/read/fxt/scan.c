#include "trace/read/fxt/scan.h"

#include <inttypes.h>

enum {
    /* After damage, this many records in a row must look right. */
    CHAIN_LENGTH = 4,
    LOOK_AHEAD = CHAIN_LENGTH * FXT_RECORD_MAX,
    LOWEST_CODE = 0x100
};

/* The first record after damage may have a corrupt time. It is refused if that time is more than
 * this ahead of the next record's. */
static const uint64_t SLIGHT_STEP_NS = 10 * NS_PER_MS;

/* Thirteen days. */
static const uint64_t LONGEST_PAUSE_NS = 1ULL << 50;

static struct fxt_range *open_range(const struct fxt_file *file)
{
    size_t count = BUFFER_COUNT(&file->ranges, struct fxt_range);

    return count ? &BUFFER_ITEMS(&file->ranges, struct fxt_range)[count - 1] : NULL;
}

static bool can_follow(uint64_t earlier_ns, uint64_t later_ns)
{
    return later_ns - earlier_ns + FXT_USUAL_STEP_NS <= LONGEST_PAUSE_NS;
}

static bool is_joined_soon(const struct fxt_cursor *cursor, const unsigned char *at,
                           uint64_t time_ns)
{
    struct fxt_record next;

    for (int i = 1; i < CHAIN_LENGTH; i++) {
        size_t size = fxt_parse(cursor, at, &next);

        if (!size)
            return i == 1;
        if (can_follow(time_ns, next.time_ns))
            return true;
        at += size;
    }
    return false;
}

/* A large jump in time is accepted if the next records continue from it. A time from before the
 * last jump is accepted too: a thread may have been stopped between taking it and writing its
 * record. */
static bool is_valid(struct fxt_cursor *cursor, bool is_first)
{
    struct fxt_record record;
    size_t size = fxt_parse(cursor, cursor->at, &record);

    if (!size)
        return false;
    if (is_first)
        return !cursor->file->has_damaged_header &&
               is_joined_soon(cursor, cursor->at + size, record.time_ns);
    if (fxt_is_usual_step(cursor->last_ns, record.time_ns) ||
        fxt_is_usual_step(cursor->before_pause_ns, record.time_ns))
        return true;
    if (!can_follow(cursor->last_ns, record.time_ns) ||
        !is_joined_soon(cursor, cursor->at + size, record.time_ns))
        return false;
    cursor->before_pause_ns = cursor->last_ns;
    return true;
}

static bool begins_chain(const struct fxt_cursor *cursor, bool is_first)
{
    const unsigned char *at = cursor->at;
    uint64_t last_ns = cursor->last_ns;

    for (int i = 0; i < CHAIN_LENGTH && at < cursor->end; i++) {
        struct fxt_record record;
        size_t size = fxt_parse(cursor, at, &record);

        if (!size || record.code < LOWEST_CODE)
            return false;
        if (i > 0 ? !fxt_is_usual_step(last_ns, record.time_ns)
                  : !is_first && !can_follow(last_ns, record.time_ns))
            return false;
        if (i == 1 && last_ns > record.time_ns + SLIGHT_STEP_NS)
            return false;
        last_ns = record.time_ns;
        at += size;
    }
    return true;
}

static bool is_zero(const unsigned char *bytes, size_t size)
{
    return memcmp(bytes, (const unsigned char[sizeof(uint64_t)]){ 0 }, size) == 0;
}

/* Skips to the next run of valid records. If the damage is zeros, and the last record ends in
 * zeros, that record may be partly overwritten and is dropped too. */
static void step_over_damage(struct fxt_cursor *cursor, struct fxt_range *range, bool ends_in_zero)
{
    struct fxt_file *file = cursor->file;
    uint64_t begin = fxt_cursor_offset(cursor);

    /* What follows the trace's declared end may be another trace. */
    if (begin == file->events_end) {
        cursor->at = cursor->end;
        cursor->end_offset = cursor->limit = input_find_size(&file->input);
    }
    if (ends_in_zero && cursor->end - cursor->at >= 8 && is_zero(cursor->at, 8)) {
        begin -= cursor->last_size;
        range->end = begin;
    }
    while (cursor->at < cursor->end) {
        cursor->at++;
        fxt_cursor_want(cursor, LOOK_AHEAD);
        if (begins_chain(cursor, !range))
            break;
    }
    if (file->gap_count++ == 0)
        file->first_gap = begin;
    file->lost_bytes += fxt_cursor_offset(cursor) - begin;
}

/* Moves to the next valid record, if there is one. */
static bool find_record(struct fxt_cursor *cursor)
{
    struct fxt_file *file = cursor->file;
    struct fxt_range *range = open_range(file);
    struct fxt_record record;
    bool ends_in_zero = range && is_zero(cursor->at - file->word_size, file->word_size);

    fxt_cursor_want(cursor, LOOK_AHEAD);
    if (range)
        range->end = fxt_cursor_offset(cursor);
    if (cursor->at == cursor->end)
        return false;
    if (!is_valid(cursor, !range))
        step_over_damage(cursor, range, ends_in_zero);
    else if (range)
        return true;
    if (!fxt_parse(cursor, cursor->at, &record))
        return false;
    if (!range)
        file->first_ns = record.time_ns;
    cursor->before_pause_ns = record.time_ns;
    BUFFER_ADD(&file->ranges, struct fxt_range, fxt_cursor_offset(cursor));
    return true;
}

void fxt_scan_begin(struct fxt_cursor *cursor, struct fxt_file *file)
{
    fxt_cursor_begin(cursor, file);
    cursor->end_offset = file->events_begin;
    /* A recorder that is killed while it writes has not yet put the new size in the header. */
    cursor->limit = file->input.size;
}

static void end_scan(struct fxt_file *file)
{
    uint64_t size = input_find_size(&file->input);

    if (file->events_end == INPUT_SIZE_UNKNOWN)
        file->events_end = size;
}

bool fxt_scan_slowly(struct fxt_cursor *cursor, struct fxt_record *record)
{
    if (!find_record(cursor)) {
        end_scan(cursor->file);
        return false;
    }
    cursor->last_size = fxt_parse(cursor, cursor->at, record);
    cursor->at += cursor->last_size;
    cursor->last_ns = record->time_ns;
    return true;
}

bool fxt_is_intact(const struct fxt_file *file, uint64_t end_offset)
{
    bool is_near_end = file->input.size - end_offset < FXT_RECORD_MAX;

    BUFFER_FOR_EACH (const struct fxt_range, range, &file->ranges) {
        if (end_offset > range->begin && end_offset < range->end)
            return true;
        if (end_offset == range->end)
            return is_near_end && range == open_range(file);
    }
    return false;
}

bool fxt_report_damage(const struct fxt_file *file, struct trace *trace)
{
    const struct input *input = &file->input;
    const struct fxt_range *last = open_range(file);
    uint64_t valid_end = last ? last->end : file->events_begin;
    const char *unpacked = input->is_unpacked ? " (once unpacked)" : "";
    bool is_cut = input->size < file->events_end;
    bool is_cut_only = is_cut && input->size - file->first_gap < FXT_RECORD_MAX;

    if (file->gap_count > 0 && !(is_cut_only && file->first_gap == valid_end))
        trace_log_error(trace,
                        "%s: damaged at offset %" PRIu64 "%s; %" PRIu64 " bytes in %" PRIu64
                        " place%s hold no readable event",
                        input->path, file->first_gap, unpacked, file->lost_bytes, file->gap_count,
                        file->gap_count == 1 ? "" : "s");
    if (is_cut)
        trace_log_error(trace,
                        "%s: truncated at offset %" PRIu64 "%s of %" PRIu64
                        "; the last whole event ends at offset %" PRIu64,
                        input->path, input->size, unpacked, file->events_end, valid_end);
    if (input->problem[0])
        trace_log_error(trace, "%s: at offset %" PRIu64 "%s: %s", input->path, input->size,
                        unpacked, input->problem);
    return file->gap_count > 0 || is_cut || input->problem[0];
}
