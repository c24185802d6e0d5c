#include "trace/read/starpu/trace_file.h"

#include <inttypes.h>
#include <stdio.h>

#include "trace/read/fxt/scan.h"

enum code {
    WORKER_BEGIN = 0x5100,
    WORKER_READY = 0x5101,
    STEAL = 0x5115,
    WORKER_END = 0x5117,
    TASK_LINE = 0x512f,
    PHASE = 0x513b,
    REQUEST = 0x5185,
    MPI_START = 0x5201,
    MPI_BARRIER = 0x5203,
    MPI_SEND_BEGIN = 0x5204,
    MPI_SEND = 0x5205,
    OLD_MPI_RECEIVED = 0x5210,
    OLD_MPI_SLEEP = 0x5212,
    OLD_MPI_TEST = 0x5216,
    OLD_MPI_WAIT_END = 0x5219,
    MPI_RECEIVED = 0x521b,
    MASK_CHANGE = 0xfffe
};

/* Most records are of no interest here, and one look-up in this table tells so. */
#define CODE_SLOT(code) ((code)&0x3ff)
#define MATTERS(code) [CODE_SLOT(code)] = true
static const bool may_matter[CODE_SLOT(UINT32_MAX) + 1] = {
    MATTERS(WORKER_BEGIN),   MATTERS(WORKER_READY), MATTERS(STEAL),
    MATTERS(WORKER_END),     MATTERS(TASK_LINE),    MATTERS(PHASE),
    MATTERS(REQUEST),        MATTERS(MPI_START),    MATTERS(MPI_BARRIER),
    MATTERS(MPI_SEND_BEGIN), MATTERS(MPI_SEND),     MATTERS(OLD_MPI_RECEIVED),
    MATTERS(OLD_MPI_SLEEP),  MATTERS(OLD_MPI_TEST), MATTERS(OLD_MPI_WAIT_END),
    MATTERS(MPI_RECEIVED),   MATTERS(MASK_CHANGE),
};

/* What MPI's start, or a barrier, says of the rank. */
struct rank_record {
    bool is_barrier;
    int rank, world_size;
    uint32_t run_key;
    uint64_t stamp_ns, agreed_ns;
    uint64_t end_offset;
};

struct evidence {
    struct rank_record rank_records[4];
    size_t rank_record_count;
    uint64_t worker_count, new_cpu_count, old_cpu_count; /* the latter by their kinds alone */
    uint64_t send_begin_ns;                              /* 0 unless a send call is under way */
    bool has_old_cpu;
    bool has_sign_of_1_4;
    bool is_paused;
    bool has_ready_worker;
    bool has_ended_worker; /* workers that share a thread end as one */
};

/* A CPU is kind 0x100 from 1.4 on, and was 0x101 before. 0x101 is now CUDA, whose workers, unlike
 * a CPU's, are not synchronous. */
static void note_worker(struct trace_file *file, struct evidence *evidence,
                        const struct fxt_record *record)
{
    if (record->count < 5)
        return;

    uint64_t kind = fxt_word(&file->fxt, record, 0);
    bool is_sync = fxt_word(&file->fxt, record, record->count - 2);
    bool is_1_1 = record->count == 5;

    evidence->worker_count++;
    evidence->new_cpu_count += kind == 0x100;
    evidence->old_cpu_count += kind == 0x101;
    evidence->has_old_cpu |= is_1_1 || (kind == 0x101 && is_sync);
    evidence->has_sign_of_1_4 |= !is_1_1 && (kind == 0x100 || kind > 0x106);
    evidence->has_sign_of_1_4 |= !is_1_1 && kind == 0x101 && !is_sync;
    file->dialect.has_old_mpi_codes |= is_1_1;
}

/* With mpi_sync_clocks, word 3 has the instant that the ranks agreed on. A 32-bit word holds its
 * low half. */
uint64_t trace_file_barrier_stamp(const struct fxt_file *file, const struct fxt_record *record)
{
    uint64_t agreed_ns = record->count >= 5 ? fxt_word(file, record, 3) : 0;

    if (!agreed_ns)
        return record->time_ns;
    if (file->word_size == 4)
        return record->time_ns + (uint64_t)(int32_t)(agreed_ns - record->time_ns);
    return agreed_ns;
}

static void note_rank_record(const struct fxt_cursor *cursor, struct evidence *evidence,
                             const struct fxt_record *record)
{
    const struct fxt_file *file = cursor->file;
    bool is_barrier = record->code == MPI_BARRIER;

    if (record->count < (is_barrier ? 4 : 3) ||
        evidence->rank_record_count == LENGTH(evidence->rank_records))
        return;
    evidence->rank_records[evidence->rank_record_count++] = (struct rank_record){
        .is_barrier = is_barrier,
        .rank = (int)fxt_word(file, record, 0),
        .world_size = (int)fxt_word(file, record, 1),
        .run_key = (uint32_t)fxt_word(file, record, 2),
        .stamp_ns = record->time_ns,
        .agreed_ns = trace_file_barrier_stamp(file, record),
        .end_offset = fxt_cursor_offset(cursor),
    };
}

static void add_barrier(struct trace_file *file, int64_t time_ns, uint64_t offset)
{
    const struct fxt_file *fxt = &file->fxt;

    if (file->barrier_count == 0) {
        file->first_barrier_ns = file->second_barrier_ns = time_ns;
        file->barrier_count = 1;
        file->has_lost_first_barrier =
            fxt->gap_count > 0 && fxt->first_gap < offset && offset > fxt->events_end / 2;
    } else if (file->barrier_count == 1 && time_ns > file->first_barrier_ns) {
        file->second_barrier_ns = time_ns;
        file->barrier_count = 2;
        file->has_lost_first_barrier = false;
    }
}

/* If damage follows the record, its words may be overwritten, and only its time is used. */
static void apply_rank_record(struct trace_file *file, const struct rank_record *record)
{
    bool is_intact = fxt_is_intact(&file->fxt, record->end_offset);

    if (is_intact && !file->has_rank) {
        file->rank = record->rank;
        file->world_size = record->world_size;
        file->has_rank = record->rank >= 0 && record->rank < record->world_size;
    }
    if (!record->is_barrier)
        return;
    if (is_intact && !file->has_run_key) {
        file->run_key = record->run_key;
        file->has_run_key = true;
    }
    add_barrier(file, trace_file_elapsed_ns(file, is_intact ? record->agreed_ns : record->stamp_ns),
                record->end_offset);
}

static struct message_record *keep_message_record(struct trace_file *file,
                                                  const struct fxt_cursor *cursor,
                                                  const struct fxt_record *record)
{
    struct message_record *kept =
        BUFFER_ADD(&file->message_records, struct message_record, record->time_ns, 0,
                   fxt_cursor_offset(cursor), (uint32_t)record->code, (uint32_t)record->count);

    for (size_t i = 0; i < LENGTH(kept->words) && i < record->count; i++)
        kept->words[i] = fxt_word(&file->fxt, record, i);
    file->serial_counts.message++;
    return kept;
}

static void note(struct trace_file *file, const struct fxt_cursor *cursor,
                 struct evidence *evidence, const struct fxt_record *record)
{
    struct dialect *dialect = &file->dialect;

    switch (record->code) {
    case WORKER_BEGIN:
        note_worker(file, evidence, record);
        break;
    case WORKER_READY:
        evidence->has_ready_worker = true;
        break;
    case WORKER_END:
        evidence->has_ended_worker = true;
        break;
    case TASK_LINE:
        evidence->has_sign_of_1_4 = true;
        break;
    case REQUEST:
        evidence->has_sign_of_1_4 |= record->count >= 6;
        break;
    case MPI_START:
    case MPI_BARRIER:
        evidence->has_sign_of_1_4 |= record->count >= 5;
        note_rank_record(cursor, evidence, record);
        break;
    case OLD_MPI_SLEEP:
        dialect->has_old_mpi_codes |= record->count == 1;
        break;
    case OLD_MPI_TEST:
    case OLD_MPI_WAIT_END:
        dialect->has_old_mpi_codes |= record->count == 3;
        break;
    case MPI_RECEIVED:
        dialect->has_receive_endings = true;
        keep_message_record(file, cursor, record);
        break;
    case OLD_MPI_RECEIVED:
        if (!dialect->has_receive_endings)
            keep_message_record(file, cursor, record);
        break;
    case MPI_SEND_BEGIN:
        evidence->send_begin_ns = record->time_ns;
        break;
    case MPI_SEND:
        keep_message_record(file, cursor, record)->send_begin_ns = evidence->send_begin_ns;
        evidence->send_begin_ns = 0;
        break;
    case STEAL:
        file->serial_counts.steal++;
        break;
    case PHASE:
        file->serial_counts.phase++;
        break;
    case MASK_CHANGE:
        evidence->is_paused = record->count > 0 && fxt_word(&file->fxt, record, 0) == PAUSED_MASK;
        break;
    default:
        break;
    }
}

void trace_file_scan(struct trace_file *file, struct spool *spool)
{
    struct evidence evidence = { 0 };
    struct fxt_cursor cursor;
    struct fxt_record record;

    file->is_readable = fxt_open(&file->fxt, spool);
    if (!file->is_readable) {
        input_rest(&file->fxt.input);
        return;
    }
    fxt_scan_begin(&cursor, &file->fxt);
    while (fxt_scan_next(&cursor, &record))
        if (unlikely(may_matter[CODE_SLOT(record.code)]))
            note(file, &cursor, &evidence, &record);
    fxt_cursor_end(&cursor);
    if (file->fxt.has_damaged_header && file->fxt.ranges.length == 0) {
        snprintf(file->fxt.input.problem, sizeof file->fxt.input.problem,
                 "no events: the file ends at offset %" PRIu64
                 ", with no more than a header, which is truncated or damaged",
                 file->fxt.input.size);
        file->is_readable = false;
    }
    for (size_t i = 0; i < evidence.rank_record_count; i++)
        apply_rank_record(file, &evidence.rank_records[i]);
    file->dialect.is_before_1_4 = evidence.has_old_cpu || !evidence.has_sign_of_1_4;
    file->serial_counts.cpu =
        file->dialect.is_before_1_4 ? evidence.old_cpu_count : evidence.new_cpu_count;
    file->serial_counts.other_worker = evidence.worker_count - file->serial_counts.cpu;
    file->is_unfinished =
        evidence.has_ready_worker && !evidence.has_ended_worker && !evidence.is_paused;
}

void trace_file_free(struct trace_file *file)
{
    fxt_close(&file->fxt);
    buffer_free(&file->message_records);
    buffer_free(&file->workers);
    buffer_free(&file->context_uses);
    buffer_free(&file->message_sides);
    buffer_free(&file->unknown_events);
}
