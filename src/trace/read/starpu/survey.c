#include "trace/read/starpu/survey.h"

#include <inttypes.h>
#include <stdio.h>

#include "trace/read/fxt_scan.h"

enum code {
    WORKER_BEGIN = 0x5100,
    WORKER_READY = 0x5101,
    WORKER_END = 0x5117,
    TASK_LINE = 0x512f,
    REQUEST = 0x5185,
    MPI_START = 0x5201,
    MPI_BARRIER = 0x5203,
    OLD_MPI_SLEEP = 0x5212,
    OLD_MPI_TEST = 0x5216,
    OLD_MPI_WAIT_END = 0x5219,
    MPI_RECEIVED = 0x521b,
    MASK_CHANGE = 0xfffe
};

/* Most records are of no interest here. One look-up tells, and is seldom mispredicted. */
static const bool may_matter[256] = {
    [WORKER_BEGIN & 0xff] = true,     [WORKER_READY & 0xff] = true, [WORKER_END & 0xff] = true,
    [TASK_LINE & 0xff] = true,        [REQUEST & 0xff] = true,      [MPI_BARRIER & 0xff] = true,
    [OLD_MPI_SLEEP & 0xff] = true,    [OLD_MPI_TEST & 0xff] = true, [MPI_RECEIVED & 0xff] = true,
    [OLD_MPI_WAIT_END & 0xff] = true, [MASK_CHANGE & 0xff] = true,
};

/* What MPI's start, or a barrier, says of the rank. */
struct claim {
    bool is_barrier;
    int rank, world_size;
    uint32_t run_key;
    uint64_t stamp_ns, agreed_ns;
    uint64_t end_offset;
};

struct evidence {
    struct claim claims[4];
    size_t claim_count;
    bool has_old_cpu;
    bool has_sign_of_1_4;
    bool is_paused;
    bool has_ready_worker;
    bool has_ended_worker; /* workers that share a thread end as one */
};

/* A CPU is kind 0x100 from 1.4 on, and was 0x101 before. 0x101 is now CUDA, whose workers, unlike
 * a CPU's, are not synchronous. */
static void note_worker(struct survey *survey, struct evidence *evidence,
                        const struct fxt_record *record)
{
    if (record->count < 5)
        return;

    uint64_t kind = fxt_word(&survey->file, record, 0);
    bool is_sync = fxt_word(&survey->file, record, record->count - 2);
    bool is_1_1 = record->count == 5;

    evidence->has_old_cpu |= is_1_1 || (kind == 0x101 && is_sync);
    evidence->has_sign_of_1_4 |= !is_1_1 && (kind == 0x100 || kind > 0x106);
    evidence->has_sign_of_1_4 |= !is_1_1 && kind == 0x101 && !is_sync;
    survey->dialect.has_old_mpi_codes |= is_1_1;
}

/* With mpi_sync_clocks, word 3 has the instant that the ranks agreed on. A 32-bit word holds its
 * low half. */
uint64_t survey_barrier_stamp(const struct fxt_file *file, const struct fxt_record *record)
{
    uint64_t agreed_ns = record->count >= 5 ? fxt_word(file, record, 3) : 0;

    if (!agreed_ns)
        return record->time_ns;
    if (file->word_size == 4)
        return record->time_ns + (uint64_t)(int32_t)(agreed_ns - record->time_ns);
    return agreed_ns;
}

static void note_claim(const struct fxt_cursor *cursor, struct evidence *evidence,
                       const struct fxt_record *record)
{
    const struct fxt_file *file = cursor->file;
    bool is_barrier = record->code == MPI_BARRIER;

    if (record->count < (is_barrier ? 4 : 3) || evidence->claim_count == LENGTH(evidence->claims))
        return;
    evidence->claims[evidence->claim_count++] = (struct claim){
        .is_barrier = is_barrier,
        .rank = (int)fxt_word(file, record, 0),
        .world_size = (int)fxt_word(file, record, 1),
        .run_key = (uint32_t)fxt_word(file, record, 2),
        .stamp_ns = record->time_ns,
        .agreed_ns = survey_barrier_stamp(file, record),
        .end_offset = fxt_cursor_offset(cursor),
    };
}

static void add_barrier(struct survey *survey, int64_t time_ns, uint64_t offset)
{
    const struct fxt_file *file = &survey->file;

    if (survey->barrier_count == 0) {
        survey->clock.first_barrier_ns = survey->clock.second_barrier_ns = time_ns;
        survey->barrier_count = 1;
        survey->has_lost_first_barrier =
            file->gap_count > 0 && file->first_gap < offset && offset > file->events_end / 2;
    } else if (survey->barrier_count == 1 && time_ns > survey->clock.first_barrier_ns) {
        survey->clock.second_barrier_ns = time_ns;
        survey->barrier_count = 2;
        survey->has_lost_first_barrier = false;
    }
}

/* A record that damage follows may have its words overwritten, though its time is right. */
static void weigh_claim(struct survey *survey, const struct claim *claim)
{
    bool is_intact = fxt_is_intact(&survey->file, claim->end_offset);

    if (is_intact && !survey->has_rank) {
        survey->rank = claim->rank;
        survey->world_size = claim->world_size;
        survey->has_rank = claim->rank >= 0 && claim->rank < claim->world_size;
    }
    if (!claim->is_barrier)
        return;
    if (is_intact && !survey->has_run_key) {
        survey->run_key = claim->run_key;
        survey->has_run_key = true;
    }
    add_barrier(survey, survey_elapsed_ns(survey, is_intact ? claim->agreed_ns : claim->stamp_ns),
                claim->end_offset);
}

static void note(struct survey *survey, const struct fxt_cursor *cursor, struct evidence *evidence,
                 const struct fxt_record *record)
{
    struct dialect *dialect = &survey->dialect;

    switch (record->code) {
    case WORKER_BEGIN:
        note_worker(survey, evidence, record);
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
        note_claim(cursor, evidence, record);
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
        break;
    case MASK_CHANGE:
        evidence->is_paused =
            record->count > 0 && fxt_word(&survey->file, record, 0) == PAUSED_MASK;
        break;
    default:
        break;
    }
}

void survey_file(struct survey *survey, struct spool *spool)
{
    struct evidence evidence = { 0 };
    struct fxt_cursor cursor;
    struct fxt_record record;

    survey->is_readable = fxt_open(&survey->file, spool);
    if (!survey->is_readable) {
        input_rest(&survey->file.input);
        return;
    }
    fxt_scan_begin(&cursor, &survey->file);
    while (fxt_scan_next(&cursor, &record))
        if (unlikely(may_matter[record.code & 0xff]))
            note(survey, &cursor, &evidence, &record);
    fxt_cursor_end(&cursor);
    if (survey->file.has_damaged_header && survey->file.stretches.length == 0) {
        snprintf(survey->file.input.problem, sizeof survey->file.input.problem,
                 "no events: the file ends at offset %" PRIu64
                 ", with no more than a header, which is truncated or damaged",
                 survey->file.input.size);
        survey->is_readable = false;
    }
    for (size_t i = 0; i < evidence.claim_count; i++)
        weigh_claim(survey, &evidence.claims[i]);
    survey->dialect.is_before_1_4 = evidence.has_old_cpu || !evidence.has_sign_of_1_4;
    survey->is_unfinished =
        evidence.has_ready_worker && !evidence.has_ended_worker && !evidence.is_paused;
}
