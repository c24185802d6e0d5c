#include "analysis/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/progress.h"
#include "base/thread_pool.h"

struct ranked_count {
    struct task_count count;
    int rank;
};

static uint64_t pair_key(int first, int second)
{
    return (uint64_t)(uint32_t)first << 32 | (uint32_t)second;
}

/* ---- The timeline ---- */

static struct worker_time *worker_on(struct summary *summary, uint32_t track)
{
    return item_at(&summary->workers, track, sizeof(struct worker_time));
}

static void draw_stretch(struct summary *summary, uint32_t track, struct stretch stretch)
{
    if (summary->has_picture && stretch.occupation == OCCUPATION_IDLE &&
        stretch.end_ns > stretch.begin_ns)
        gantt_add(&summary->gantt, (struct row){ ROW_IDLE, track },
                  bar_of(stretch.begin_ns, stretch.end_ns));
}

static void draw_call(struct summary *summary, const struct finished_call *call)
{
    struct bar bar = bar_of(call->begin_ns, call->end_ns);

    bar.kind = call->kind->index;
    bar.flags = call->is_unfinished ? BAR_UNFINISHED : 0;
    gantt_fill_counts(&summary->gantt, &bar, call->counts);
    gantt_add(&summary->gantt,
              (struct row){ ROW_CALLS, call->track, (uint32_t)MIN(call->depth, GANTT_DEPTH_MAX) },
              bar);
}

static void draw_message(struct summary *summary, const struct link_entry *link)
{
    struct bar bar = bar_of(link->entry.time_ns, link->other_end_ns);

    bar.counts[0] = (int64_t)link->size;
    gantt_add(&summary->gantt, (struct row){ ROW_MESSAGES, link->entry.track, link->peer }, bar);
}

static void take_starpus_timeline(struct summary *summary, const struct batch *batch)
{
    struct stretch ended;

    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        if (entry->kind == ENTRY_SET || entry->kind == ENTRY_TASK) {
            if (batch->tracks[entry->track].kind == TRACK_WORKER &&
                worker_time_take(worker_on(summary, entry->track), entry, &ended))
                draw_stretch(summary, entry->track, ended);
        } else if (summary->has_picture && entry->kind == ENTRY_VARIABLE) {
            curves_take(&summary->curves, entry);
        } else if (summary->has_picture && entry->kind == ENTRY_LINK_BEGIN &&
                   entry->what == LINK_MESSAGE) {
            draw_message(summary, (const struct link_entry *)entry);
        }
    }
}

static void take_regions(struct summary *summary, const struct batch *batch)
{
    struct finished_call call;

    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        if (profile_take(&summary->profile, entry, &call) && summary->has_picture)
            draw_call(summary, &call);
        if (entry->kind == ENTRY_SAMPLE && summary->has_picture)
            curves_take(&summary->curves, entry);
    }
}

/* ---- The other topics ---- */

static void take_execution(struct summary *summary, const struct execution *execution)
{
    struct bar bar = bar_of(execution->start_ns, execution->end_ns);

    profile_add_execution(&summary->profile, execution);
    buffer_append(&summary->executions, execution, sizeof *execution);
    worker_on(summary, execution->track)->task_count++;
    bar.kind = execution->kind->index;
    bar.job = execution->job;
    if (summary->has_picture)
        gantt_add(&summary->gantt, (struct row){ ROW_CALLS, execution->track }, bar);
}

static void take_message(struct summary *summary, const struct message *message)
{
    uint64_t key = pair_key(message->send.rank, message->receive.rank);
    struct traffic *traffic = id_map_get(&summary->traffic_by_ranks, key);

    if (!traffic) {
        traffic =
            ARENA_NEW(&summary->arena, struct traffic, message->send.rank, message->receive.rank);
        id_map_put(&summary->traffic_by_ranks, key, traffic);
        BUFFER_ADD(&summary->traffic, struct traffic *, traffic);
    }
    traffic->count++;
    traffic->bytes += message->size;
}

static bool take(struct sink *sink, const struct batch *batch)
{
    struct summary *summary = (struct summary *)sink;

    if (summary->trace.origin != ORIGIN_STARPU) {
        take_regions(summary, batch);
        return true;
    }
    take_starpus_timeline(summary, batch);
    graph_take(&summary->graph, batch);
    BUFFER_FOR_EACH (const struct execution, execution, &batch->topics[TOPIC_EXECUTIONS])
        take_execution(summary, execution);
    BUFFER_FOR_EACH (const struct message, message, &batch->topics[TOPIC_MESSAGES])
        take_message(summary, message);
    BUFFER_FOR_EACH (const struct task_count, count, &batch->topics[TOPIC_COUNTS])
        BUFFER_ADD(&summary->task_counts, struct ranked_count, *count, batch->rank);
    return true;
}

/* ---- When all is read ---- */

static const struct counter *counter_of_code(struct trace *trace, uint32_t code)
{
    const char *preset = papi_code_name(code);
    const struct label *name = preset ? label_from_format(&trace->labels, "%s", preset)
                                      : label_from_format(&trace->labels, "0x%" PRIx32, code);

    if (!preset)
        trace_note(trace, NO_RANK,
                   label_from_format(&trace->labels,
                                     "%s is a native event of PAPI's, of which the trace has only "
                                     "that code; see STARPU_PROF_PAPI_EVENTS",
                                     name->text));
    return trace_counter(trace,
                         (struct counter){ name, label_from_bytes(&trace->labels, "", 0), 1 });
}

static int compare_jobs(const void *left, const void *right)
{
    const struct execution *a = left;
    const struct execution *b = right;

    return a->style->rank != b->style->rank ? COMPARE(a->style->rank, b->style->rank)
                                            : COMPARE(a->job, b->job);
}

static void add_task_counts(struct summary *summary)
{
    struct buffer *executions = &summary->executions;
    const struct counter *counter = NULL;

    if (summary->task_counts.length == 0 || executions->length == 0)
        return;
    buffer_sort(executions, sizeof(struct execution), compare_jobs);
    BUFFER_FOR_EACH (const struct ranked_count, each, &summary->task_counts) {
        struct execution wanted = { .job = (int64_t)each->count.job,
                                    .style = &(struct worker_style){ .rank = each->rank } };
        const struct execution *found =
            bsearch(&wanted, executions->bytes, BUFFER_COUNT(executions, struct execution),
                    sizeof wanted, compare_jobs);

        if (!counter || each[-1].count.papi_code != each->count.papi_code)
            counter = counter_of_code(&summary->trace, each->count.papi_code);
        if (found)
            profile_add_task_count(&summary->profile, found->kind, found->track, counter,
                                   each->count.value);
    }
}

static void end_workers(struct summary *summary)
{
    const struct trace *trace = &summary->trace;

    for (uint32_t i = 0; i < trace->track_count; i++) {
        const struct track *track = &trace->tracks[i];

        if (track->kind != TRACK_WORKER)
            continue;
        draw_stretch(summary, i,
                     worker_time_end(worker_on(summary, i), trace_rank_of(trace, i)->end_ns));
        id_map_put(&summary->worker_tracks, pair_key(track->rank, track->worker),
                   ARENA_NEW(&summary->arena, uint32_t, i));
    }
}

uint32_t summary_track_of(const struct summary *summary, const struct node *task)
{
    const uint32_t *track = id_map_get(&summary->worker_tracks, pair_key(task->rank, task->worker));

    return track ? *track : RUN_TRACK;
}

static void find_critical_path(struct summary *summary)
{
    struct trace *trace = &summary->trace;
    const struct graph *graph = &summary->graph;

    summary->critical_ns = graph_find_critical_path(&summary->graph, &summary->critical_path);
    BUFFER_FOR_EACH (const struct node *, task, &summary->critical_path)
        if (summary->has_picture)
            gantt_add(&summary->gantt,
                      (struct row){ ROW_CRITICAL, summary_track_of(summary, *task) },
                      bar_of((*task)->start_ns, (*task)->end_ns));
    if (graph->repeated_count)
        trace_note(trace, NO_RANK,
                   label_from_format(&trace->labels,
                                     "the critical path may be longer: %" PRIu64
                                     " tasks began more than once, or on several workers, and "
                                     "count from their last start",
                                     graph->repeated_count));
    if (graph->untied_message_count)
        trace_note(trace, NO_RANK,
                   label_from_format(&trace->labels,
                                     "the critical path may be longer: %" PRIu64
                                     " messages do not say which tasks they join",
                                     graph->untied_message_count));
}

/* Samples are missing where a rank was killed, and while one rank takes the machine's over from
 * another. A sum that lacks a little is an estimate. */
static void judge_samplings(struct summary *summary)
{
    static const int64_t SLACK_NS = 2 * NS_PER_MS;
    const struct trace *trace = &summary->trace;
    int64_t *machine_ends = must_have(calloc(trace->machine_count + 1, sizeof *machine_ends));
    bool *is_cut = must_have(calloc(trace->machine_count + 1, sizeof *is_cut));

    BUFFER_FOR_EACH (struct rank_facts *, rank, &trace->ranks) {
        machine_ends[(*rank)->machine] = MAX(machine_ends[(*rank)->machine], (*rank)->end_ns);
        is_cut[(*rank)->machine] |= !(*rank)->has_exit_status;
    }
    BUFFER_FOR_EACH (struct sampling *, each, &summary->profile.samplings) {
        struct sampling *sampling = *each;
        const struct track *track = &trace->tracks[sampling->track];
        const struct rank_facts *rank =
            track->kind == TRACK_MACHINE ? NULL : trace_rank_of(trace, sampling->track);
        int64_t span_ns = (rank ? rank->end_ns : machine_ends[track->node]) - sampling->first_ns;
        wide missing_ns = span_ns - sampling->measured_ns;

        sampling->is_estimate |= missing_ns > SLACK_NS;
        sampling->has_gap |= missing_ns > MAX(SLACK_NS, span_ns / 20) ||
                             (rank ? !rank->has_exit_status : is_cut[track->node]);
    }
    free(is_cut);
    free(machine_ends);
}

static int compare_traffic(const void *left, const void *right)
{
    const struct traffic *a = *(struct traffic *const *)left;
    const struct traffic *b = *(struct traffic *const *)right;

    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes)
                                : COMPARE(pair_key(a->from, a->to), pair_key(b->from, b->to));
}

static void finish(struct summary *summary)
{
    judge_samplings(summary);
    add_task_counts(summary);
    end_workers(summary);
    find_critical_path(summary);
    find_slow_tasks(&summary->executions, &summary->slow_tasks);
    buffer_sort(&summary->traffic, sizeof(struct traffic *), compare_traffic);
    curves_end(&summary->curves, &summary->trace);
}

bool summary_make(struct summary *summary, const struct inputs *inputs, bool wants_picture)
{
    static const unsigned TOPICS = 1U << TOPIC_TIMELINE | 1U << TOPIC_GRAPH | 1U << TOPIC_TASKS |
                                   1U << TOPIC_EXECUTIONS | 1U << TOPIC_COUNTS |
                                   1U << TOPIC_MESSAGES;
    struct starpu_options options = { .omits_events = true, .omits_flops = !wants_picture };
    struct spool spool = { .fd = -1 };
    struct sink *sink = &summary->sink;
    size_t thread_count = usable_cpu_count();
    struct reader *reader = NULL;

    *summary = (struct summary){ { .take = take },
                                 .has_picture = wants_picture && inputs->origin != ORIGIN_PAPI };
    trace_init(&summary->trace, TOPICS, INT64_MAX);
    if (spool_open(&spool, spool_usual_folder()))
        reader = inputs_open(
            inputs, (struct reading_request){ &summary->trace, &options, &spool, thread_count });

    bool is_read = reader != NULL;
    if (reader) {
        summary->curves.rank_count = summary->trace.rank_count;
        progress_begin("Reading", reader->byte_count);
        is_read = pipeline_run(&reader->source, &sink, 1, thread_count);
        progress_end();
        summary->is_damaged = is_read && !reader->report(reader);
        reader->close(reader);
    }
    spool_close(&spool);
    if (is_read)
        finish(summary);
    return is_read;
}

void summary_free(struct summary *summary)
{
    profile_free(&summary->profile);
    graph_free(&summary->graph);
    gantt_free(&summary->gantt);
    curves_free(&summary->curves);
    buffer_free(&summary->workers);
    buffer_free(&summary->executions);
    buffer_free(&summary->slow_tasks);
    buffer_free(&summary->traffic);
    buffer_free(&summary->critical_path);
    buffer_free(&summary->task_counts);
    id_map_free(&summary->traffic_by_ranks);
    id_map_free(&summary->worker_tracks);
    arena_free(&summary->arena);
    trace_free(&summary->trace);
}
