/* Reads the ranks one after the other, so that only one's tasks are in memory, and then pairs their
 * messages. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "trace/read/reader.h"
#include "trace/read/starpu/decoder.h"
#include "trace/read/starpu/messages.h"

/* What a batch is written as should fit in a core's cache. */
enum {
    RECORDS_PER_BATCH = 8192,
    TASKS_PER_BATCH = 2048
};

struct starpu_reader {
    struct reader reader;
    struct shared_state shared;
    struct run run;
    struct decoder *decoder;
    struct messages messages;

    enum {
        BETWEEN_RANKS,
        READING_RECORDS,
        LISTING_TASKS,
        LISTING_MESSAGES,
        FINISHED
    } stage;
    size_t next_file;
    struct rank rank;
    struct fxt_cursor cursor;
    size_t next_task;
};

static void begin_rank(struct starpu_reader *reader, struct batch *batch)
{
    struct survey *survey = &reader->run.files[reader->next_file++];

    rank_begin(&reader->rank, &reader->shared, survey,
               reader->run.has_ranks ? survey->rank : NO_RANK, batch);
    fxt_cursor_begin(&reader->cursor, &survey->file);
    reader->stage = READING_RECORDS;
}

static bool read_records(struct starpu_reader *reader, struct batch *batch)
{
    const struct input *input = &reader->cursor.file->input;

    reader->rank.batch = batch;
    if (decoder_run(reader->decoder, &reader->rank, &reader->cursor, RECORDS_PER_BATCH))
        return true;
    if (reader->cursor.has_failed) {
        log_error("%s: %s", input->path, input->problem);
        return false;
    }
    fxt_cursor_end(&reader->cursor);
    rank_end(&reader->rank);
    reader->next_task = 0;
    reader->stage = LISTING_TASKS;
    return true;
}

static void list_tasks(struct starpu_reader *reader, struct batch *batch)
{
    struct rank *rank = &reader->rank;
    const struct task_item *items = BUFFER_ITEMS(&rank->tasks, struct task_item);
    size_t count = BUFFER_COUNT(&rank->tasks, struct task_item);

    if (!trace_wants(rank->trace, TOPIC_TASKS))
        count = 0;
    for (size_t i = 0; i < TASKS_PER_BATCH && reader->next_task < count; i++)
        BUFFER_ADD(&batch->topics[TOPIC_TASKS], struct task_item, items[reader->next_task++].task);
    if (reader->next_task < count)
        return;
    batch->ends_rank = true;
    batch->spent = rank->arena;
    rank->arena = (struct arena){ 0 };
    rank_free(rank);
    reader->stage = BETWEEN_RANKS;
}

static enum batch_status fill(struct batch_source *source, struct batch *batch)
{
    struct starpu_reader *reader = (struct starpu_reader *)source;

    if (reader->stage == BETWEEN_RANKS && reader->next_file < reader->run.rank_count) {
        begin_rank(reader, batch);
    } else if (reader->stage == BETWEEN_RANKS) {
        decoder_list_codes(reader->decoder, reader->shared.trace);
        messages_match(&reader->messages, &reader->run);
        reader->stage = LISTING_MESSAGES;
    }

    if (reader->stage == READING_RECORDS || reader->stage == LISTING_TASKS)
        batch->rank = reader->rank.number;
    if (reader->stage == READING_RECORDS && !read_records(reader, batch))
        return BATCH_FAILED;
    if (reader->stage == LISTING_TASKS)
        list_tasks(reader, batch);
    if (reader->stage == LISTING_MESSAGES && !messages_fill(&reader->messages, batch))
        reader->stage = FINISHED;
    batch->tracks = reader->shared.trace->tracks;
    return reader->stage == FINISHED ? BATCH_NONE_LEFT : BATCH_FILLED;
}

static bool report(struct reader *any)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;
    bool is_whole = run_report(&reader->run, &reader->shared.trace->is_partial);

    decoder_report(reader->decoder);
    messages_report(&reader->messages);
    if (reader->shared.unfinished_copy_count)
        log_note("copies between memory nodes that never end, and have no arrow: %" PRIu64,
                 reader->shared.unfinished_copy_count);
    return is_whole;
}

static void close_reader(struct reader *any)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;

    fxt_cursor_end(&reader->cursor);
    rank_free(&reader->rank);
    messages_free(&reader->messages);
    decoder_free(reader->decoder);
    run_close(&reader->run);
    free(reader);
}

struct reader *starpu_open(const struct reading_request *request)
{
    struct starpu_reader *reader = must_have(calloc(1, sizeof *reader));
    struct trace *trace = request->trace;
    struct run *run = &reader->run;

    reader->reader = (struct reader){ { fill }, .report = report, .close = close_reader };
    reader->decoder = decoder_new();
    reader->shared = (struct shared_state){
        .trace = trace,
        .options = request->starpu,
        .unknown = label_from_format(&trace->labels, "unknown"),
        .no_data = label_from_format(&trace->labels, "nodata"),
    };
    if (!run_open(run, request->paths, request->path_count, request->spool,
                  request->thread_count)) {
        close_reader(&reader->reader);
        return NULL;
    }
    run->is_one_rank_enough = request->starpu->is_one_rank_enough;
    if (run->has_ranks && (trace_wants(trace, TOPIC_TIMELINE) || trace_wants(trace, TOPIC_GRAPH) ||
                           trace_wants(trace, TOPIC_MESSAGES)))
        reader->shared.messages = &reader->messages;
    for (size_t i = 0; i < run->rank_count; i++)
        reader->reader.byte_count += run->files[i].file.input.size;
    trace_set_ranks(trace, run->rank_count, run->files[run->rank_count - 1].rank);
    trace->has_ranks = run->has_ranks;
    return &reader->reader;
}
