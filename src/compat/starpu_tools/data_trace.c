#include "compat/starpu_tools/data_trace.h"

#include <errno.h>
#include <stdlib.h>

#include "base/command/log.h"
#include "base/name_map.h"
#include "compat/starpu_tools/gnuplot.h"
#include "trace/starpu/records.h"
#include "trace/write/outputs.h"

#define LIST_NAME "codelet_list"

enum {
    /* Leaves room for a number within the usual limit of 255. */
    FILE_NAME_MAX = 200,
    FIXED_FILE_COUNT = 2
};

struct codelet {
    const struct label *name;
    char *file_name;
    struct buffer lines;
};

struct job {
    struct sink sink;
    const struct data_trace_request *request;
    struct trace trace;
    struct buffer codelets; /* struct codelet *, in the order in which they first end */
    struct id_map by_name;
    struct name_map by_file_name;
};

/* ---- Reading ---- */

static bool is_taken(const struct job *job, const char *file_name)
{
    static const char *const reserved[] = {
        "", ".", "..", LIST_NAME, DATA_TRACE_SCRIPT, "data_trace.eps"
    };

    for (size_t i = 0; i < LENGTH(reserved); i++)
        if (strcmp(file_name, reserved[i]) == 0)
            return true;
    return name_map_get(&job->by_file_name, file_name) != NULL;
}

/* The codelet's name, changed where it would leave the folder or be another file's. */
static char *choose_file_name(const struct job *job, const struct label *name)
{
    char *stem = must_have(strndup(name->text, FILE_NAME_MAX));

    for (char *letter = stem; *letter; letter++)
        if (*letter == '/' || (unsigned char)*letter < ' ')
            *letter = '_';

    char *file_name = must_format("%s", stem);
    for (unsigned number = 2; is_taken(job, file_name); number++) {
        free(file_name);
        file_name = must_format("%s_%u", stem, number);
    }
    free(stem);
    return file_name;
}

static struct codelet *codelet_named(struct job *job, const struct label *name)
{
    struct codelet *codelet = id_map_get(&job->by_name, (uintptr_t)name);

    if (codelet)
        return codelet;
    codelet = must_have(malloc(sizeof *codelet));
    *codelet = (struct codelet){ name, choose_file_name(job, name) };
    if (!name_map_put(&job->by_file_name, codelet->file_name, codelet))
        exit_for_lack_of_memory();
    id_map_put(&job->by_name, (uintptr_t)name, codelet);
    BUFFER_ADD(&job->codelets, struct codelet *, codelet);
    return codelet;
}

static bool take_executions(struct sink *sink, const struct batch *batch,
                            const struct buffer *prepared)
{
    (void)prepared;
    BUFFER_FOR_EACH (const struct execution, execution, &batch->topics[TOPIC_EXECUTIONS]) {
        struct buffer *out = &codelet_named((struct job *)sink, execution->kind->name)->lines;

        put_millionths(out, execution->end_ns - execution->start_ns);
        put_char(out, ' ');
        put_unsigned(out, execution->loaded_size);
        put_char(out, ' ');
        put_signed(out, execution->worker);
        put_char(out, '\n');
    }
    return true;
}

static enum load_result read_trace(struct job *job)
{
    char *path = job->request->input_path;
    struct inputs inputs = { &starpu_format, { (char *)&path, sizeof path } };
    struct starpu_options options = { .is_one_rank_enough = true };
    struct sink *sink = &job->sink;

    return trace_load(&job->trace, &(struct load_request){ &inputs, &sink, 1, .starpu = &options });
}

/* ---- Writing ---- */

static bool is_plotted(const struct data_trace_request *request, const struct codelet *codelet)
{
    for (size_t i = 0; i < request->plotted_count; i++)
        if (strcmp(request->plotted[i], codelet->name->text) == 0)
            return true;
    return request->plotted_count == 0;
}

static void warn_of_absent_codelets(struct job *job)
{
    if (job->codelets.length == 0)
        log_warning("no task ran in this trace, so there is nothing to plot");
    for (size_t i = 0; i < job->request->plotted_count; i++) {
        const char *wanted = job->request->plotted[i];
        const struct label *name = label_from_bytes(&job->trace.labels, wanted, strlen(wanted));

        if (!id_map_get(&job->by_name, (uintptr_t)name))
            log_warning("no task of the codelet '%.100s' ran; " LIST_NAME " has those that did",
                        wanted);
    }
}

static bool write_list(const struct job *job, struct output *output)
{
    struct buffer text = { 0 };

    BUFFER_FOR_EACH (struct codelet *, codelet, &job->codelets)
        put_format(&text, "%s\n", (*codelet)->file_name);

    bool is_done = output_write_whole(output, text.bytes, text.length);
    buffer_free(&text);
    return is_done;
}

static void make_executable(const struct output *output)
{
    struct stat status;

    if (output->target && (stat(output->target, &status) < 0 ||
                           chmod(output->target, status.st_mode | S_IXUSR | S_IXGRP | S_IXOTH) < 0))
        log_warning("cannot make %s executable: %s", output->path, strerror(errno));
}

static bool write_script(const struct job *job, struct output *output)
{
    const char *folder = job->request->folder;
    struct buffer text = { 0 };
    bool is_first = true;

    gnuplot_begin(&text, folder);
    BUFFER_FOR_EACH (struct codelet *, codelet, &job->codelets) {
        if (!is_plotted(job->request, *codelet))
            continue;
        gnuplot_add_series(&text, is_first, folder, (*codelet)->file_name, (*codelet)->name->text);
        is_first = false;
    }
    gnuplot_end(&text);

    bool is_done = output_write_whole(output, text.bytes, text.length);
    if (is_done)
        make_executable(output);
    buffer_free(&text);
    return is_done;
}

/* One file after the other, since there may be more codelets than descriptors. */
static bool write_files(const struct job *job)
{
    const struct data_trace_request *request = job->request;
    struct codelet **codelets = BUFFER_ITEMS(&job->codelets, struct codelet *);
    size_t count = BUFFER_COUNT(&job->codelets, struct codelet *);
    struct output *outputs = must_have(calloc(count + FIXED_FILE_COUNT, sizeof *outputs));
    struct output *list = &outputs[count];
    struct output *script = &outputs[count + 1];
    bool is_well = make_folder(request->folder) && output_plan(list, request->folder, LIST_NAME) &&
                   output_plan(script, request->folder, DATA_TRACE_SCRIPT);

    for (size_t i = 0; i < count && is_well; i++)
        is_well = output_plan(&outputs[i], request->folder, codelets[i]->file_name);
    is_well =
        is_well && outputs_are_apart(outputs, count + FIXED_FILE_COUNT, &request->input_path, 1);
    for (size_t i = 0; i < count && is_well; i++)
        is_well =
            output_write_whole(&outputs[i], codelets[i]->lines.bytes, codelets[i]->lines.length);
    is_well = is_well && write_list(job, list) && write_script(job, script);
    outputs_free(outputs, count + FIXED_FILE_COUNT);
    free(outputs);
    return is_well;
}

static void free_job(struct job *job)
{
    name_map_free(&job->by_file_name);
    BUFFER_FOR_EACH (struct codelet *, codelet, &job->codelets) {
        buffer_free(&(*codelet)->lines);
        free((*codelet)->file_name);
        free(*codelet);
    }
    buffer_free(&job->codelets);
    id_map_free(&job->by_name);
    trace_free(&job->trace);
}

enum load_result data_trace_write(const struct data_trace_request *request)
{
    struct job job = { { .take = take_executions }, request };

    trace_init(&job.trace, TOPIC_BIT(TOPIC_EXECUTIONS), 0, INT64_MAX);

    enum load_result result = read_trace(&job);
    if (result != NOT_LOADED) {
        warn_of_absent_codelets(&job);
        if (!write_files(&job))
            result = NOT_LOADED;
    }
    free_job(&job);
    return result;
}
