/* The reader of StarPU's traces: a file for each rank. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "trace/read/reader.h"
#include "trace/read/starpu/messages.h"
#include "trace/read/starpu/rank_reader.h"
#include "trace/read/starpu/shares.h"

struct starpu_reader {
    struct reader reader;
    struct shared_state shared;
    struct run run;
    struct decoder *decoder;
    struct message_list messages;
};

static void list_messages(struct reader *any, struct rank *rank)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;
    struct trace_file *file = &reader->run.files[rank->index];

    if (rank->trace->has_ranks)
        decoder_list_messages(reader->decoder, file, rank);
    buffer_free(&file->message_records);
}

static void *open_rank(struct reader *any, struct rank *rank)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;

    return rank_reader_open(&reader->shared, reader->decoder, &reader->run.files[rank->index],
                            rank);
}

static void marshal(struct reader *any, struct peer *peer, const struct rank *rank)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;

    if (rank)
        share_marshal_file(peer, &reader->run.files[rank->index]);
    else
        decoder_marshal_counts(reader->decoder, peer);
}

/* Ends the root at the window's end, so that viewers draw the states that are open until then. */
static void end_excerpt(const struct run *run, struct batch *batch)
{
    const struct trace *trace = run->trace;

    if (trace->end_ns == trace->until_ns)
        TIMELINE_ADD(&batch->topics[TOPIC_STARPU_TIMELINE], struct entry, trace->until_ns,
                     trace->root->number, ENTRY_TRACK_END, .flags = ENTRY_DRAWN_ONLY);
}

static enum batch_status fill_run(struct reader *any, struct batch *batch)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;

    if (batch->number == 0)
        end_excerpt(&reader->run, batch);
    if (!trace_wants(reader->run.trace, TOPIC_MESSAGES))
        return BATCH_LAST;
    if (batch->number == 0)
        message_list_init(&reader->messages, reader->run.trace, reader->run.files);
    return message_list_fill(&reader->messages, batch);
}

/* Moves the items into the trace's memory, where the writers find them when the reader is gone. */
static struct buffer keep(struct trace *trace, struct buffer *items)
{
    struct buffer kept = { trace_allocate(trace, items->length + 1), items->length };

    memcpy(kept.bytes, buffer_reserve(items, 0) - items->length, items->length);
    buffer_free(items);
    return kept;
}

static void gather_facts(const struct starpu_reader *reader)
{
    struct trace *trace = reader->run.trace;
    struct starpu_facts *facts = trace_allocate(trace, sizeof *facts);
    struct starpu_facts all = { 0 };
    struct id_map known = { 0 };

    for (size_t i = 0; i < trace->rank_count; i++) {
        const struct trace_file *file = &reader->run.files[i];

        BUFFER_FOR_EACH (const struct worker_style *, worker, &file->workers)
            BUFFER_ADD(&all.workers, const struct worker_style *, *worker);
        BUFFER_FOR_EACH (const struct context_use, use, &file->context_uses)
            if (id_map_add(&known, use->context << 32 | use->kind->number))
                buffer_append(&all.context_uses, use, sizeof *use);
    }
    decoder_list_codes(reader->decoder, reader->run.files, trace->rank_count, &all.code_counts);
    *facts = (struct starpu_facts){ keep(trace, &all.workers), keep(trace, &all.context_uses),
                                    keep(trace, &all.code_counts) };
    trace->native = facts;
    id_map_free(&known);
}

static bool finish(struct reader *any)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;
    struct trace *trace = reader->run.trace;
    bool is_whole = run_report(&reader->run);
    uint64_t unfinished_count = 0;

    gather_facts(reader);
    decoder_report(trace, reader->run.files);
    for (size_t i = 0; i < trace->rank_count; i++)
        unfinished_count += reader->run.files[i].unfinished_copy_count;
    if (unfinished_count)
        trace_log_note(trace,
                       "copies between memory nodes that never end, and have no arrow: %" PRIu64,
                       unfinished_count);
    return is_whole;
}

static void close_reader(struct reader *any)
{
    struct starpu_reader *reader = (struct starpu_reader *)any;

    message_list_free(&reader->messages);
    decoder_free(reader->decoder);
    run_close(&reader->run);
    free(reader);
}

static struct starpu_options options_for(const struct reading_request *request)
{
    const struct trace *trace = request->trace;
    struct starpu_options options =
        request->starpu ? *request->starpu : (struct starpu_options){ 0 };

    if (!trace_wants(trace, TOPIC_STARPU_TIMELINE)) {
        options.omits_events |= !trace_wants(trace, TOPIC_DETAILS);
        options.omits_flops |= !trace_wants(trace, TOPIC_LEVELS);
    }
    return options;
}

/* `first` and `own_ranks` are NULL unless this is a helper. */
static struct reader *open_share(const struct reading_request *request, struct peer *first,
                                 struct buffer *own_ranks)
{
    struct starpu_reader *reader = must_have(calloc(1, sizeof *reader));
    struct trace *trace = request->trace;

    reader->reader = (struct reader){ .list_messages = list_messages,
                                      .open_rank = open_rank,
                                      .fill = rank_reader_fill,
                                      .work_ahead = rank_reader_work_ahead,
                                      .close_rank = rank_reader_close,
                                      .marshal = marshal,
                                      .fill_run = fill_run,
                                      .finish = finish,
                                      .close = close_reader };
    /* The tasks' times decide which part of the graph belongs to an excerpt. */
    if (trace_has_window(trace) && trace_wants(trace, TOPIC_GRAPH))
        trace->wanted_topics |= TOPIC_BIT(TOPIC_TASKS);
    reader->decoder = decoder_new();
    reader->run.is_one_rank_enough = options_for(request).is_one_rank_enough;
    trace->native_marshalling = &starpu_marshalling;
    if (!(first ? share_open_run(&reader->run, request, first, own_ranks)
                : shares_open_run(&reader->run, request))) {
        close_reader(&reader->reader);
        return NULL;
    }
    reader->shared = (struct shared_state){
        .options = options_for(request),
        .files = reader->run.files,
        .unknown = label_from_format(&trace->labels, "unknown"),
        .no_data = label_from_format(&trace->labels, "nodata"),
    };
    for (size_t i = 0; i < trace->rank_count; i++)
        reader->reader.byte_count += reader->run.files[i].fxt.input.size;
    return &reader->reader;
}

static struct reader *open_reader(const struct reading_request *request)
{
    return open_share(request, NULL, NULL);
}

const struct input_format starpu_format = {
    .key = "starpu",
    .title = "StarPU's trace",
    .description = "a StarPU trace",
    .name_pattern = "prof_file_*",
    .name_example = "prof_file_*",
    .topics = TOPIC_BIT(TOPIC_COUNT) - 1,
    .has_times = true,
    .has_tasks = true,
    .open = open_reader,
    .open_share = open_share,
};
