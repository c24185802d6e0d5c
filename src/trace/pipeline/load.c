#include "trace/pipeline/load.h"

#include <sys/param.h>

#include "base/command/progress.h"
#include "base/command/thread_pool.h"
#include "trace/pipeline/processes/gather.h"

/* Each open rank may hold a descriptor. */
enum {
    OPEN_RANKS_MAX = 32
};

struct loading {
    struct loader loader;
    const struct load_request *request;
    struct division division;
    struct spool *spool;
    size_t thread_count;
    bool has_read_between_ranks;
};

static bool open_reader(struct loading *self, struct trace *trace)
{
    const struct inputs *inputs = self->request->inputs;
    const struct buffer *paths =
        division_has_helpers(&self->division) ? &self->division.own_paths : &inputs->paths;
    struct reading_request reading = { trace,
                                       BUFFER_ITEMS(paths, char *),
                                       BUFFER_COUNT(paths, char *),
                                       self->spool,
                                       self->thread_count,
                                       self->request->starpu,
                                       BUFFER_ITEMS(&self->division.shares, struct share),
                                       BUFFER_COUNT(&self->division.shares, struct share) };

    input_format_describe(inputs->format, trace);
    self->loader.reader = inputs->format->open(&reading);
    for (size_t i = 0; self->loader.reader && i < trace->rank_count; i++)
        if (!trace->ranks[i]->helper)
            BUFFER_ADD(&self->loader.ranks, struct rank *, trace->ranks[i]);
    return self->loader.reader != NULL;
}

static bool prepare(struct loading *self)
{
    const struct load_request *request = self->request;

    loader_list_messages(&self->loader, MIN(self->thread_count, OPEN_RANKS_MAX));
    if (!gather_message_ends(self->loader.trace) ||
        !loader_prepare(&self->loader, self->thread_count))
        return false;
    loader_open_transforms(&self->loader, self->spool);
    return !request->on_open || request->on_open(request->context);
}

static void read_between_ranks(struct loading *self, size_t thread_count)
{
    const struct load_request *request = self->request;

    self->has_read_between_ranks =
        loader_read_between_ranks(&self->loader, request->sinks, request->sink_count,
                                  (struct pipeline_limits){ thread_count, 1 });
}

/* Step 0 is the caller's `on_ranks_read`, and step 1 runs beside it. */
static void take_last_step(void *any, size_t index)
{
    struct loading *self = any;

    if (index == 0)
        self->request->on_ranks_read(self->request->context);
    else
        read_between_ranks(self, MAX(self->thread_count - 1, 1));
}

static bool read_all(struct loading *self)
{
    const struct load_request *request = self->request;
    struct loader *loader = &self->loader;
    size_t open_max = request->open_ranks_max ? request->open_ranks_max : self->thread_count;
    struct pipeline_limits limits = { self->thread_count, MIN(open_max, OPEN_RANKS_MAX) };

    if (loader->reader->is_sequential)
        limits.open_streams = 1;
    progress_begin(request->activity ? request->activity : "Reading", loader->reader->byte_count);

    bool is_read = division_has_helpers(&self->division)
                       ? gather_ranks(loader, request->sinks, request->sink_count)
                       : loader_read_ranks(loader, request->sinks, request->sink_count, limits);
    if (is_read && request->on_ranks_read)
        thread_pool_for_each(self->thread_count, 2, take_last_step, self);
    else if (is_read)
        read_between_ranks(self, self->thread_count);
    progress_end();
    return self->has_read_between_ranks;
}

enum load_result trace_load(struct trace *trace, const struct load_request *request)
{
    struct spool own_spool = { 0 };
    struct loading self = { .loader.trace = trace,
                            .request = request,
                            .spool = request->spool ? request->spool : &own_spool,
                            .thread_count = request->thread_count ? request->thread_count
                                                                  : usable_cpu_count() };
    enum load_result result = NOT_LOADED;

    if ((request->spool || spool_open(&own_spool, spool_usual_folder())) &&
        division_make(&self.division, trace, request->inputs, request->helpers_task) &&
        open_reader(&self, trace) && prepare(&self) && read_all(&self))
        result = loader_finish(&self.loader) ? LOADED : LOADED_IN_PART;
    loader_close(&self.loader);
    division_free(&self.division);
    spool_close(&own_spool);
    return result;
}
