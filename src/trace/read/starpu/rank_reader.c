#include "trace/read/starpu/rank_reader.h"

#include <stdlib.h>

#include "base/command/log.h"
#include "trace/read/starpu/events/handlers.h"
#include "trace/read/starpu/excerpt.h"
#include "trace/read/starpu/messages.h"
#include "trace/read/starpu/translator.h"

/* The text that is written for a batch should fit in a core's cache. */
enum {
    RECORDS_PER_BATCH = 8192,
    TASKS_PER_BATCH = 2048
};

struct rank_reader {
    struct starpu_rank rank;
    struct file_decoder decoder;
    struct translator translator;
    struct excerpt excerpt;
    enum {
        READING_RECORDS,
        ADDING_OUTGOING_RATES,
        ADDING_INCOMING_RATES,
        LISTING_TASKS,
        FINISHED
    } stage;
    size_t next_task;
};

struct rank_reader *rank_reader_open(const struct shared_state *shared, struct decoder *decoder,
                                     struct trace_file *file, struct rank *model)
{
    struct rank_reader *reader = must_have(calloc(1, sizeof *reader));

    reader->rank = (struct starpu_rank){ .shared = shared,
                                         .trace = model->trace,
                                         .options = shared->options,
                                         .file = file,
                                         .model = model,
                                         .labels = &model->labels,
                                         .number = shown_rank(model),
                                         .serials = file->first_serials };
    file_decoder_begin(&reader->decoder, decoder, file);
    translator_init(&reader->translator, model);
    excerpt_init(&reader->excerpt, model->trace);
    return reader;
}

bool rank_reader_work_ahead(void *any)
{
    const struct rank_reader *reader = any;

    return input_unpack_ahead(&reader->rank.file->fxt.input);
}

static void add_scheduler(struct starpu_rank *rank)
{
    struct track track = { TRACK_SCHEDULER, .name = label_from_format(rank->labels, "scheduler") };

    rank->scheduler_track = add_track(rank, 0, track, (struct starpu_track){ 0 });
    if (!rank->options.omits_counters) {
        emit_variable(rank, 0, rank->scheduler_track, VARIABLE_SUBMITTED, 0);
        emit_variable(rank, 0, rank->scheduler_track, VARIABLE_READY, 0);
    }
    if (!rank->options.omits_flops)
        emit_variable(rank, 0, rank->scheduler_track, VARIABLE_TOTAL_GFLOPS, 0);
}

static void begin_rank(struct starpu_rank *rank)
{
    EMIT_ENTRY(rank, struct entry, 0, RANK_TRACK, ENTRY_TRACK_BEGIN);
    if (!rank->options.omits_counters || !rank->options.omits_flops)
        add_scheduler(rank);
    flops_begin(rank);
    copies_begin(rank);
}

static bool read_records(struct rank_reader *reader)
{
    struct starpu_rank *rank = &reader->rank;
    const struct input *input = &rank->file->fxt.input;
    bool has_more = file_decoder_run(&reader->decoder, rank, RECORDS_PER_BATCH);

    /* Before 1.2 a task's job is told some time after its end, and its slice needs it. */
    if (has_more && rank->has_task_without_job && trace_wants(rank->trace, TOPIC_TIMELINE))
        has_more = file_decoder_run(&reader->decoder, rank, SIZE_MAX);
    if (has_more)
        return true;
    if (reader->decoder.cursor.has_failed)
        return !log_error("%s: %s", input->path, input->problem);
    file_decoder_end(&reader->decoder);
    rank->model->end_ns = rank->now_ns;
    stages_end(rank);
    flops_end(rank);
    copies_end(rank);
    data_end(rank);

    bool wants_rates =
        trace_wants(rank->trace, TOPIC_STARPU_TIMELINE) || trace_wants(rank->trace, TOPIC_LEVELS);
    reader->stage = wants_rates && rank->message_count > 0 ? ADDING_OUTGOING_RATES : LISTING_TASKS;
    return true;
}

static void list_tasks(struct rank_reader *reader)
{
    struct starpu_rank *rank = &reader->rank;
    const struct task_item *items = BUFFER_ITEMS(&rank->tasks, struct task_item);
    size_t count = BUFFER_COUNT(&rank->tasks, struct task_item);

    for (size_t i = 0; i < TASKS_PER_BATCH && reader->next_task < count; i++)
        EMIT(rank, TOPIC_TASKS, struct task_item, items[reader->next_task++].task);
    if (reader->next_task == count)
        reader->stage = FINISHED;
}

enum batch_status rank_reader_fill(void *any, struct batch *batch)
{
    struct rank_reader *reader = any;
    struct starpu_rank *rank = &reader->rank;

    rank->batch = batch;
    if (batch->number == 0)
        begin_rank(rank);
    if (reader->stage == READING_RECORDS) {
        if (!read_records(reader))
            return BATCH_FAILED;
    } else if (reader->stage != LISTING_TASKS) {
        messages_emit_rates(rank, reader->stage++ == ADDING_OUTGOING_RATES);
    }
    if (reader->stage == LISTING_TASKS)
        list_tasks(reader);

    batch->is_last = reader->stage == FINISHED;
    translator_take(&reader->translator, batch);
    if (!trace_wants(rank->trace, TOPIC_STARPU_TIMELINE))
        batch->topics[TOPIC_STARPU_TIMELINE].length = 0;
    excerpt_cut(&reader->excerpt, batch);
    return batch->is_last ? BATCH_LAST : BATCH_MORE;
}

void rank_reader_close(void *any)
{
    struct rank_reader *reader = any;

    file_decoder_free(&reader->decoder);
    translator_free(&reader->translator);
    excerpt_free(&reader->excerpt);
    rank_free(&reader->rank);
    free(reader);
}
