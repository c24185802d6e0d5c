#include "trace/read/fxt_scan.h"

#include <inttypes.h>

#include "base/complain.h"

enum {
    /* After damage, this many records in a row must look right. */
    CHAIN_LENGTH = 4,
    LOOK_AHEAD = CHAIN_LENGTH * FXT_RECORD_MAX,
    LOWEST_CODE = 0x100
};

/* Thirteen days. */
static const uint64_t LONGEST_PAUSE_NS = 1ULL << 50;

static struct fxt_stretch *open_stretch(const struct fxt_file *file)
{
    size_t count = BUFFER_COUNT(&file->stretches, struct fxt_stretch);

    return count ? &BUFFER_ITEMS(&file->stretches, struct fxt_stretch)[count - 1] : NULL;
}

static bool can_follow(uint64_t earlier_ns, uint64_t later_ns)
{
    return later_ns - earlier_ns + FXT_USUAL_STEP_NS <= LONGEST_PAUSE_NS;
}

/* A long step is believed if the next record stays with it. */
static bool is_sound(const struct fxt_cursor *cursor, bool is_first)
{
    struct fxt_record record;
    struct fxt_record next;
    size_t size = fxt_parse(cursor, cursor->at, &record);

    if (!size)
        return false;
    if (!is_first && fxt_is_usual_step(cursor->last_ns, record.time_ns))
        return true;
    if (!is_first && !can_follow(cursor->last_ns, record.time_ns))
        return false;
    return !fxt_parse(cursor, cursor->at + size, &next) || can_follow(record.time_ns, next.time_ns);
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
        last_ns = record.time_ns;
        at += size;
    }
    return true;
}

static void step_over_damage(struct fxt_cursor *cursor, bool is_first)
{
    struct fxt_file *file = cursor->file;
    uint64_t begin = fxt_cursor_offset(cursor);

    /* What follows the trace's declared end may be another trace. */
    if (begin == file->events_end) {
        cursor->at = cursor->end;
        cursor->end_offset = cursor->limit;
    }
    while (cursor->at < cursor->end) {
        cursor->at++;
        fxt_cursor_want(cursor, LOOK_AHEAD);
        if (begins_chain(cursor, is_first))
            break;
    }
    if (file->gap_count++ == 0)
        file->first_gap = begin;
    file->lost_bytes += fxt_cursor_offset(cursor) - begin;
}

/* Moves to the next sound record, if there is one. */
static bool find_record(struct fxt_cursor *cursor)
{
    struct fxt_file *file = cursor->file;
    struct fxt_stretch *stretch = open_stretch(file);
    struct fxt_record record;

    fxt_cursor_want(cursor, LOOK_AHEAD);
    if (stretch)
        stretch->end = fxt_cursor_offset(cursor);
    if (cursor->at == cursor->end)
        return false;
    if (!is_sound(cursor, !stretch))
        step_over_damage(cursor, !stretch);
    else if (stretch)
        return true;
    if (!fxt_parse(cursor, cursor->at, &record))
        return false;
    if (!stretch)
        file->first_ns = record.time_ns;
    cursor->last_ns = record.time_ns;
    BUFFER_ADD(&file->stretches, struct fxt_stretch, fxt_cursor_offset(cursor));
    return true;
}

void fxt_scan_begin(struct fxt_cursor *cursor, struct fxt_file *file)
{
    fxt_cursor_begin(cursor, file);
    cursor->end_offset = file->events_begin;
    /* A recorder that is killed while it writes has not yet put the new size in the header. */
    cursor->limit = file->input.size;
}

bool fxt_scan_slowly(struct fxt_cursor *cursor, struct fxt_record *record)
{
    if (!find_record(cursor))
        return false;
    cursor->at += fxt_parse(cursor, cursor->at, record);
    cursor->last_ns = record->time_ns;
    return true;
}

bool fxt_report_damage(const struct fxt_file *file)
{
    const struct input *input = &file->input;
    const struct fxt_stretch *last = open_stretch(file);
    uint64_t sound_end = last ? last->end : file->events_begin;
    const char *unpacked = input->spool ? " (once unpacked)" : "";
    bool is_cut = input->size < file->events_end;
    bool is_cut_only = is_cut && input->size - file->first_gap < FXT_RECORD_MAX;

    if (file->gap_count > 0 && !(is_cut_only && file->first_gap == sound_end))
        complain("%s: damaged at offset %" PRIu64 "%s; %" PRIu64 " bytes in %" PRIu64
                 " place%s hold no readable event",
                 input->path, file->first_gap, unpacked, file->lost_bytes, file->gap_count,
                 file->gap_count == 1 ? "" : "s");
    if (is_cut)
        complain("%s: truncated at offset %" PRIu64 "%s of %" PRIu64
                 "; the last whole event ends at offset %" PRIu64,
                 input->path, input->size, unpacked, file->events_end, sound_end);
    if (input->problem[0])
        complain("%s: at offset %" PRIu64 "%s: %s", input->path, input->size, unpacked,
                 input->problem);
    return file->gap_count > 0 || is_cut || input->problem[0];
}
