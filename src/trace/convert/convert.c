#include "trace/convert/convert.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/progress.h"
#include "base/thread_pool.h"
#include "trace/model/excerpt.h"
#include "trace/model/sorter.h"
#include "trace/write/outputs.h"

/* A writer with its file. */
struct file_sink {
    struct sink sink;
    const struct writer *writer;
    struct writing writing;
    struct output *output;
    struct buffer text; /* of `write_in_turn` */
};

struct job {
    const struct conversion *conversion;
    struct trace trace;
    struct spool spool;
    struct sorter sorter;
    struct reader *reader;
    struct file_sink files[WRITER_COUNT];
    struct output outputs[WRITER_COUNT];
    size_t file_count;
};

struct conversion conversion_defaults(void)
{
    struct conversion conversion = { .until_ns = INT64_MAX, .thread_count = usable_cpu_count() };

    for (size_t i = 0; i < WRITER_COUNT; i++)
        conversion.wants[i] = !writers[i]->is_on_request;
    return conversion;
}

/* ---- Writing ---- */

static void prepare_text(const struct sink *sink, const struct batch *batch, struct buffer *out)
{
    const struct file_sink *file = (const struct file_sink *)sink;

    if (file->writer->write)
        file->writer->write(&file->writing, batch, out);
}

static bool store_text(struct sink *sink, const struct buffer *text)
{
    return output_write(((struct file_sink *)sink)->output, text->bytes, text->length);
}

static bool take_in_turn(struct sink *sink, const struct batch *batch)
{
    struct file_sink *file = (struct file_sink *)sink;

    file->text.length = 0;
    file->writer->write_in_turn(&file->writing, batch, &file->text);
    return !file->writing.has_failed && store_text(sink, &file->text);
}

/* For a writer's `begin` and `end`, which run even if their text is of no use any more. */
static bool write_edge(struct file_sink *file, void (*write)(struct writing *, struct buffer *),
                       bool is_of_use)
{
    struct buffer text = { 0 };

    if (write)
        write(&file->writing, &text);
    is_of_use = is_of_use && !file->writing.has_failed && store_text(&file->sink, &text);
    buffer_free(&text);
    return is_of_use;
}

/* Runs the writers that need time order, or the others. `extra` may be NULL. */
static bool write_files(struct job *job, struct batch_source *source, bool is_in_time_order,
                        struct sink *extra)
{
    struct sink *sinks[WRITER_COUNT + 1] = { extra };
    size_t first = extra ? 1 : 0;
    size_t count = first;
    bool is_well = true;

    for (struct file_sink *file = job->files; file < job->files + job->file_count; file++) {
        if (file->writer->needs_time_order == is_in_time_order) {
            is_well = write_edge(file, file->writer->begin, is_well);
            sinks[count++] = &file->sink;
        }
    }
    is_well = is_well && pipeline_run(source, sinks, count, job->conversion->thread_count);
    progress_end();
    for (size_t i = first; i < count; i++) {
        struct file_sink *file = (struct file_sink *)sinks[i];

        is_well = write_edge(file, file->writer->end, is_well);
    }
    return is_well;
}

static bool needs_time_order(const struct job *job)
{
    for (size_t i = 0; i < job->file_count; i++)
        if (job->files[i].writer->needs_time_order)
            return true;
    return false;
}

static bool is_excerpt(const struct conversion *conversion)
{
    return conversion->from_ns > 0 || conversion->until_ns < INT64_MAX;
}

static bool write_as_read(struct job *job)
{
    const struct conversion *conversion = job->conversion;
    struct batch_source *whole = &job->reader->source;
    struct excerpt excerpt;

    excerpt_init(&excerpt, whole, &job->trace, conversion->from_ns, conversion->until_ns);
    progress_begin("Converting", job->reader->byte_count);

    bool is_done = write_files(job, is_excerpt(conversion) ? &excerpt.source : whole, false,
                               needs_time_order(job) ? &job->sorter.sink : NULL);
    excerpt_free(&excerpt);
    return is_done;
}

static bool write_in_time_order(struct job *job)
{
    if (!needs_time_order(job))
        return true;

    struct batch_source *merger = merger_new(&job->sorter, &job->trace);
    progress_begin("Writing the timeline", job->sorter.byte_count);

    bool is_done = write_files(job, merger, true, NULL);
    merger_free(merger);
    return is_done;
}

/* ---- Setting up ---- */

static unsigned wanted_topics(const struct conversion *conversion)
{
    unsigned topics = 0;

    for (size_t i = 0; i < WRITER_COUNT; i++)
        if (conversion->wants[i])
            topics |= 1U << writers[i]->topic;
    /* The tasks' times decide which part of the graph belongs to an excerpt. */
    if (is_excerpt(conversion) && topics & 1U << TOPIC_GRAPH)
        topics |= 1U << TOPIC_TASKS;
    return topics;
}

static bool plan_files(struct job *job)
{
    const struct conversion *conversion = job->conversion;

    for (size_t i = 0; i < WRITER_COUNT; i++) {
        bool is_renamed = writers[i] == &paje_writer && conversion->paje_name;

        if (!conversion->wants[i])
            continue;

        struct output *output = &job->outputs[job->file_count];
        struct file_sink *file = &job->files[job->file_count++];
        *file = (struct file_sink){
            { writers[i]->write_in_turn ? NULL : prepare_text, store_text, take_in_turn },
            writers[i],
            { &job->trace, &conversion->style, conversion->folder ? conversion->folder : "." },
            output,
        };
        if (writers[i]->prepare && !writers[i]->prepare(&file->writing))
            return false;
        if (!output_plan(output, conversion->folder,
                         is_renamed ? conversion->paje_name : writers[i]->file_name))
            return false;
    }
    return outputs_are_apart(job->outputs, job->file_count,
                             BUFFER_ITEMS(&conversion->inputs.paths, char *),
                             BUFFER_COUNT(&conversion->inputs.paths, char *));
}

/* Beside the outputs, since a cluster's /tmp is often small. The result is to be freed. */
static char *spool_folder(const struct job *job)
{
    for (const struct output *output = job->outputs; output < job->outputs + job->file_count;
         output++)
        if (output->target)
            return must_have(strndup(output->target,
                                     (size_t)(strrchr(output->target, '/') + 1 - output->target)));
    return must_have(strdup(spool_usual_folder()));
}

static bool settle(struct job *job, bool is_wanted)
{
    bool is_done = true;

    for (struct file_sink *file = job->files; file < job->files + job->file_count; file++) {
        if (file->writer->settle)
            is_done &= file->writer->settle(&file->writing, is_wanted);
        buffer_free(&file->text);
    }
    return is_done;
}

static enum conversion_result read_and_write(struct job *job)
{
    const struct conversion *conversion = job->conversion;

    job->reader = inputs_open(&conversion->inputs,
                              (struct reading_request){ &job->trace, &conversion->reading,
                                                        &job->spool, conversion->thread_count });
    if (!job->reader || !outputs_open(job->outputs, job->file_count) || !write_as_read(job))
        return NOT_CONVERTED;

    bool is_whole = job->reader->report(job->reader);
    if (conversion->from_ns > job->trace.end_ns)
        log_warning("the excerpt is empty, since the run ends at %.3f ms",
                    (double)job->trace.end_ns / NS_PER_MS);
    job->reader->close(job->reader);
    job->reader = NULL;
    if (!write_in_time_order(job))
        return NOT_CONVERTED;
    spool_close(&job->spool);
    if (!settle(job, true) || !outputs_commit(job->outputs, job->file_count))
        return NOT_CONVERTED;
    if (!is_whole)
        log_error("the outputs hold what could be read");
    return is_whole ? CONVERTED : CONVERTED_IN_PART;
}

enum conversion_result convert(const struct conversion *conversion)
{
    struct job job = { .conversion = conversion, .spool.fd = -1 };
    enum conversion_result result = NOT_CONVERTED;
    bool is_folder_new = conversion->folder && access(conversion->folder, F_OK) < 0;
    char *folder = NULL;

    trace_init(&job.trace, wanted_topics(conversion), conversion->until_ns);
    sorter_init(&job.sorter, &job.spool);
    if ((!is_folder_new || make_folder(conversion->folder)) && plan_files(&job)) {
        folder = spool_folder(&job);
        if (spool_open(&job.spool, folder))
            result = read_and_write(&job);
    }
    settle(&job, false);
    outputs_free(job.outputs, job.file_count);
    if (is_folder_new && result == NOT_CONVERTED)
        rmdir(conversion->folder);
    if (job.reader)
        job.reader->close(job.reader);
    sorter_free(&job.sorter);
    spool_close(&job.spool);
    trace_free(&job.trace);
    free(folder);
    return result;
}
