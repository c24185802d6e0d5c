/* The first pass over an FxT file, which steps over damage. The format has no checksum, so a record
 * is judged by its code, and by how its time fits among its neighbours'. */
#pragma once

#include "trace/model/trace.h"
#include "trace/read/fxt/fxt.h"

/* The largest usual step in time between two records, either way. Times can go back a little, since
 * a thread takes its time stamp before it reserves a place in the file. */
#define FXT_USUAL_STEP_NS (60 * NS_PER_S)

void fxt_scan_begin(struct fxt_cursor *cursor, struct fxt_file *file);
bool fxt_scan_slowly(struct fxt_cursor *cursor, struct fxt_record *record);

static inline bool fxt_is_usual_step(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns - from_ns + FXT_USUAL_STEP_NS <= 2 * FXT_USUAL_STEP_NS;
}

/* Like fxt_next(). Once it returns false, the file's ranges and its counts of damage are complete.
 */
static ALWAYS_INLINE bool fxt_scan_next(struct fxt_cursor *cursor, struct fxt_record *record)
{
    size_t size = fxt_parse(cursor, cursor->at, record);

    if (unlikely(!size || !fxt_is_usual_step(cursor->last_ns, record->time_ns)))
        return fxt_scan_slowly(cursor, record);
    cursor->at += size;
    cursor->last_size = size;
    cursor->last_ns = record->time_ns;
    return true;
}

/* After the scan: false if damage may have begun inside the record that ends at that offset. */
bool fxt_is_intact(const struct fxt_file *file, uint64_t end_offset);

/* Logs what the scan could not read, and tells whether there was any. */
bool fxt_report_damage(const struct fxt_file *file, struct trace *trace);
