#include "analysis/run.h"

#include <stdlib.h>

#include "base/command/log.h"
#include "trace/pipeline/processes/share.h"

/* In the order of their tables and sentences. */
#define ANALYSES(EACH)                                                                             \
    EACH(overview)                                                                                 \
    EACH(gpus)                                                                                     \
    EACH(kernels)                                                                                  \
    EACH(kernel_metrics)                                                                           \
    EACH(waits)                                                                                    \
    EACH(efficiency)                                                                               \
    EACH(regions)                                                                                  \
    EACH(imbalance)                                                                                \
    EACH(region_tree)                                                                              \
    EACH(mpi)                                                                                      \
    EACH(waiting_path)                                                                             \
    EACH(parallel_regions)                                                                         \
    EACH(generated_functions)                                                                      \
    EACH(functions)                                                                                \
    EACH(lines)                                                                                    \
    EACH(kernel_entries)                                                                           \
    EACH(region_functions)                                                                         \
    EACH(call_trees)                                                                               \
    EACH(modules)                                                                                  \
    EACH(off_cpu)                                                                                  \
    EACH(threads)                                                                                  \
    EACH(event_functions)                                                                          \
    EACH(event_lines)                                                                              \
    EACH(sampling)                                                                                 \
    EACH(totals)                                                                                   \
    EACH(workers)                                                                                  \
    EACH(idle)                                                                                     \
    EACH(overhead)                                                                                 \
    EACH(delays)                                                                                   \
    EACH(critical_path)                                                                            \
    EACH(messages)                                                                                 \
    EACH(slow_tasks)                                                                               \
    EACH(flame)                                                                                    \
    EACH(timeline)                                                                                 \
    EACH(notes)

#define DECLARE(name) extern const struct analysis name##_analysis;
ANALYSES(DECLARE)

#define ADDRESS(name) &name##_analysis,
static const struct analysis *const analyses[] = { ANALYSES(ADDRESS) };

struct open_analysis {
    const struct analysis *calls;
    void *state;
};

struct reading {
    struct sink sink;
    struct run *run;
    bool is_of_helper;
};

static bool open_one(struct run *run, const struct analysis *analysis)
{
    void *state = must_have(calloc(1, analysis->state_size + 1));
    bool is_open = !analysis->open || analysis->open(state, run);

    if (is_open)
        BUFFER_ADD(&run->analyses, struct open_analysis, analysis, state);
    else
        free(state);
    return is_open;
}

static bool open_analyses(void *context)
{
    struct reading *reading = context;
    struct run *run = reading->run;

    profile_open(&run->profile, &run->trace);
    stack_profile_open(&run->stacks, &run->trace);
    graph_open(&run->graph, &run->trace);
    for (size_t i = 0; i < LENGTH(analyses); i++) {
        const struct analysis *analysis = analyses[i];

        if ((analysis->marshal || !reading->is_of_helper) && open_one(run, analysis))
            reading->sink.needs_all_batches |=
                analysis->take && !analysis->marshal && !analysis->takes_no_ranks;
    }
    return !run->has_failed;
}

static bool take(struct sink *sink, const struct batch *batch, const struct buffer *prepared)
{
    struct run *run = ((struct reading *)sink)->run;
    bool is_from_helper = batch->rank && batch->rank->helper;

    (void)prepared;
    if (!is_from_helper) {
        profile_take(&run->profile, batch);
        stack_profile_take(&run->stacks, batch);
        graph_take(&run->graph, batch);
    }
    waiting_profile_take(&run->waiting, batch);
    BUFFER_FOR_EACH (const struct open_analysis, analysis, &run->analyses)
        if (analysis->calls->take && !(is_from_helper && analysis->calls->marshal))
            analysis->calls->take(analysis->state, batch);
    return true;
}

static void search_graph(void *context)
{
    graph_search(&((struct reading *)context)->run->graph);
}

static void marshal(struct sink *sink, struct peer *peer, const struct rank *rank)
{
    struct run *run = ((struct reading *)sink)->run;

    profile_marshal(&run->profile, peer, rank);
    stack_profile_marshal(&run->stacks, peer, rank);
    graph_marshal(&run->graph, peer, rank);
    BUFFER_FOR_EACH (const struct open_analysis, analysis, &run->analyses)
        if (rank && analysis->calls->marshal)
            analysis->calls->marshal(analysis->state, peer, rank);
}

/* Its findings lead to its first table, unless they name another. */
static void describe_one(struct run *run, const struct open_analysis *analysis)
{
    struct document *document = &run->document;
    size_t finding = BUFFER_COUNT(&document->findings, const char *);
    size_t table = BUFFER_COUNT(&document->tables, void *);

    analysis->calls->describe(analysis->state, run);
    if (table == BUFFER_COUNT(&document->tables, void *))
        return;
    for (; finding < BUFFER_COUNT(&document->findings, const char *); finding++) {
        struct place *place = document_place(document, finding);

        if (!place->table)
            place->table = BUFFER_ITEMS(&document->tables, struct table *)[table]->key;
    }
}

static void describe(struct run *run)
{
    profile_finish(&run->profile);
    stack_profile_finish(&run->stacks);
    waiting_profile_finish(&run->waiting, &run->stacks);
    BUFFER_FOR_EACH (const struct open_analysis, analysis, &run->analyses)
        if (analysis->calls->finish)
            analysis->calls->finish(analysis->state, run);
    BUFFER_FOR_EACH (const struct open_analysis, analysis, &run->analyses)
        if (analysis->calls->describe)
            describe_one(run, analysis);
}

bool run_analyse(struct run *run, const struct run_request *request)
{
    struct reading reading = { { .take = take, .marshal = marshal }, run };
    struct sink *sinks[] = { &reading.sink, request->timeline_sink };
    bool needs_timeline = request->wants_timeline || request->timeline_sink;
    unsigned topics = TOPIC_BIT(TOPIC_TIMELINE) | TOPIC_BIT(TOPIC_FLOWS) |
                      TOPIC_BIT(TOPIC_TASK_STAGES) | TOPIC_BIT(TOPIC_TEAMS) |
                      TOPIC_BIT(TOPIC_ADDITIONS) | TOPIC_BIT(TOPIC_SAMPLES) |
                      TOPIC_BIT(TOPIC_CALLS) | TOPIC_BIT(TOPIC_TOTALS) | TOPIC_BIT(TOPIC_STEPS) |
                      TOPIC_BIT(TOPIC_GPU_WORK) | TOPIC_BIT(TOPIC_GPU_CALLS) |
                      TOPIC_BIT(TOPIC_GPU_LOSSES) | TOPIC_BIT(TOPIC_GPU_EDGES) |
                      (needs_timeline ? TOPIC_BIT(TOPIC_LEVELS) | TOPIC_BIT(TOPIC_CALL_SLICES) : 0);

    *run = (struct run){ request->name, request->wants_timeline, request->callers_of };
    trace_init(&run->trace, topics, request->window.from_ns, request->window.until_ns);

    struct load_request load = { request->inputs,
                                 sinks,
                                 request->timeline_sink ? 2 : 1,
                                 request->thread_count,
                                 .helpers_task.kind = HELPERS_ANALYSE,
                                 .on_open = open_analyses,
                                 .on_ranks_read =
                                     request->inputs->format->has_tasks ? search_graph : NULL,
                                 .context = &reading };
    enum load_result result = trace_load(&run->trace, &load);
    if (result == NOT_LOADED)
        return false;
    run->is_damaged = result == LOADED_IN_PART;
    describe(run);
    return !run->has_failed;
}

void run_free(struct run *run)
{
    document_free(&run->document);
    BUFFER_FOR_EACH (const struct open_analysis, analysis, &run->analyses) {
        if (analysis->calls->close)
            analysis->calls->close(analysis->state);
        free(analysis->state);
    }
    buffer_free(&run->analyses);
    profile_free(&run->profile);
    stack_profile_free(&run->stacks);
    waiting_profile_free(&run->waiting);
    graph_free(&run->graph);
    trace_free(&run->trace);
}

void run_analyse_share(const struct helper_job *job)
{
    struct run run = { 0 };
    struct reading reading = { { .take = take, .marshal = marshal }, &run, true };
    struct sink *sink = &reading.sink;
    struct spool spool = { 0 };

    trace_init(&run.trace, job->topics, job->from_ns, job->until_ns);
    if (spool_open(&spool, spool_usual_folder()))
        share_load(&run.trace, job,
                   &(struct load_request){ .sinks = &sink,
                                           .sink_count = 1,
                                           .spool = &spool,
                                           .on_open = open_analyses,
                                           .context = &reading });
    spool_close(&spool);
    run_free(&run);
}
