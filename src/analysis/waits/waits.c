/* The table of waits: how much time is lost, where, and to whom. */
#include "analysis/stacks/columns.h"
#include "analysis/waits/cause_sums.h"
#include "analysis/waits/wait_row.h"

enum {
    SCREEN_WAITS = 5
};

struct waits {
    const struct run *run;
    struct blame blame;
    struct buffer rows; /* struct wait_row */
};

static const char *const kind_names[WAIT_KIND_COUNT] = {
    [WAIT_FOR_SENDER] = "late_sender",
    [WAIT_FOR_RECEIVER] = "late_receiver",
    [WAIT_IN_COLLECTIVE] = "collective",
    [WAIT_AT_BARRIER] = "barrier",
    [WAIT_FOR_LOCK] = "lock",
};

static bool open_waits(void *state, struct run *run)
{
    ((struct waits *)state)->run = run;
    return run->trace.has_calls;
}

static void take(void *state, const struct batch *batch)
{
    struct waits *self = state;

    if (!batch->rank)
        blame_take(&self->blame, &self->run->trace, &batch->topics[TOPIC_STEPS]);
}

/* ---- Rows ---- */

static const struct track *track_of(const struct trace *trace, uint32_t number)
{
    return number == NO_TRACK ? NULL : trace->tracks[number];
}

static double during_ns(const struct blamed_work *work)
{
    return work->weights_ns[DURING_WAITS];
}

static double excess_ns(const struct blamed_work *work)
{
    return during_ns(work) + work->weights_ns[BEFORE_WAITS] - work->weights_ns[OF_WAITER];
}

static double sampled_ns(const struct blamed_work *work)
{
    return during_ns(work) + work->weights_ns[BEFORE_WAITS] + work->weights_ns[OF_WAITER];
}

static struct buffer sum_causes(const struct waits *self,
                                double (*weigh)(const struct blamed_work *))
{
    const struct waiting_profile *waiting = &self->run->waiting;
    struct buffer sums = { 0 };

    BUFFER_FOR_EACH (const struct blamed_work, work, &self->blame.works) {
        struct cause cause = waiting_profile_cause(waiting, work->work);

        if (cause.kind != CAUSE_UNKNOWN && weigh(work) != 0)
            BUFFER_ADD(&sums, struct cause_sum, work->row, cause,
                       waiting_profile_work(waiting, work->work)->region, .weight_ns = weigh(work));
    }
    cause_sums_reduce(&sums);
    return sums;
}

static void set_cause(struct wait_row *row, const struct cause_sum *sum, double total_ns)
{
    row->cause = sum->cause;
    row->cause_region = sum->region;
    row->cause_share = sum->weight_ns < total_ns ? sum->weight_ns / total_ns : 1;
}

/* Samples say how the time divides. Regions alone say that for the time that is in them. */
static void find_causes(struct waits *self, const struct run *run)
{
    struct wait_row *rows = BUFFER_ITEMS(&self->rows, struct wait_row);
    double period_ns = (double)trace_sampling(&run->trace).period_ns;
    struct buffer sums = sum_causes(self, during_ns);

    BUFFER_FOR_EACH (const struct cause_sum, sum, &sums) {
        struct wait_row *row = &rows[sum->group];
        double total_ns = run->trace.has_samples ? row->seen_ns : (double)row->waits.time_ns;

        /* Without samples, most of the time may be in nothing that has a name. */
        if (row->cause.name || (!run->trace.has_samples && 4 * sum->weight_ns < total_ns))
            continue;
        set_cause(row, sum, total_ns);
        row->has_few_samples = total_ns < TELLING_SAMPLES_MIN * period_ns;
    }
    buffer_free(&sums);
}

/* What the late one did more of than the waiter is the better cause, if that explains most of the
 * waiting, is beyond the noise of sampling, and is twice as much as for the cause so far. */
static void find_earlier_causes(struct waits *self, const struct run *run)
{
    struct wait_row *rows = BUFFER_ITEMS(&self->rows, struct wait_row);
    double period_ns = (double)trace_sampling(&run->trace).period_ns;
    struct buffer sums = sum_causes(self, excess_ns);
    struct buffer all_sampled = sum_causes(self, sampled_ns);
    const struct cause_sum *sampled = BUFFER_ITEMS(&all_sampled, struct cause_sum);
    const struct cause_sum *most = NULL;

    BUFFER_FOR_EACH (const struct cause_sum, sum, &sums)
        if (sum->cause.name == rows[sum->group].cause.name)
            rows[sum->group].cause_excess_ns = sum->weight_ns;
    BUFFER_FOR_EACH (const struct cause_sum, sum, &sums) {
        struct wait_row *row = &rows[sum->group];
        double time_ns = (double)row->waits.time_ns;

        if (most && most->group == sum->group)
            continue;
        most = sum;
        while (!cause_sums_are_alike(sampled, sum))
            sampled++;

        /* The excess is a difference of the two threads' samples in this cause. */
        double variance = period_ns * sampled->weight_ns;
        if (sum->cause.kind != CAUSE_CALL && sum->weight_ns >= time_ns / 2 &&
            sum->weight_ns <= 2 * time_ns && sum->weight_ns * sum->weight_ns >= 9 * variance &&
            sum->weight_ns > 2 * row->cause_excess_ns)
            set_cause(row, sum, time_ns);
    }
    buffer_free(&all_sampled);
    buffer_free(&sums);
}

static int compare_rows(const void *left, const void *right)
{
    const struct wait_row *a = left;
    const struct wait_row *b = right;

    if (a->waits.time_ns != b->waits.time_ns)
        return COMPARE(b->waits.time_ns, a->waits.time_ns);
    if (a->waits.cause != b->waits.cause)
        return COMPARE(a->waits.cause, b->waits.cause);
    return compare_labels(a->waits.call->slice_kind->name, b->waits.call->slice_kind->name);
}

static void make_rows(struct waits *self, struct run *run)
{
    const struct trace *trace = &run->trace;
    size_t empty_count = 0;

    BUFFER_FOR_EACH (const struct blamed_waits, waits, &self->blame.rows)
        BUFFER_ADD(&self->rows, struct wait_row, *waits,
                   track_of(trace, majority_track(waits->waiter, waits->time_ns)),
                   track_of(trace, majority_track(waits->via, waits->time_ns)),
                   track_of(trace, waits->cause));
    BUFFER_FOR_EACH (const struct blamed_work, work, &self->blame.works)
        BUFFER_ITEMS(&self->rows, struct wait_row)[work->row].seen_ns += during_ns(work);
    find_causes(self, run);
    find_earlier_causes(self, run);
    BUFFER_FOR_EACH (struct wait_row, row, &self->rows) {
        row->site = describe_call_site(&run->document, row->waits.call->site);
        /* A team's threads work for the region of the one that has started them. */
        if (!row->cause_region && !is_between_ranks(row) && row->waits.kind != WAIT_FOR_LOCK &&
            row->waiter && row->late && row->late->rank == row->waiter->rank)
            row->cause_region = row->waits.region;
        if (row->cause.location)
            row->cause_line = describe_line(&run->document, row->cause.location);
    }
    buffer_sort(&self->rows, sizeof(struct wait_row), compare_rows);

    /* A row may have been made for a wait that was then charged wholly to others. */
    BUFFER_FOR_EACH (const struct wait_row, row, &self->rows)
        empty_count += row->waits.time_ns == 0;
    self->rows.length -= empty_count * sizeof(struct wait_row);
}

static struct cell rank_cell(const struct track *track)
{
    return track ? number_cell(track->rank->number, STYLE_ID) : empty_cell();
}

static struct cell thread_cell(const struct wait_row *row, const struct track *track)
{
    bool is_plain = track && is_between_ranks(row) && track == track->rank->balance.track;

    return label_cell(track && !is_plain ? track->name : NULL);
}

static void fill_row(struct table *table, size_t index)
{
    const struct waits *self = table->source;
    const struct wait_row *row = BUFFER_ITEMS(&self->rows, struct wait_row) + index;
    const struct run *run = self->run;
    bool has_ranks = run->trace.has_ranks;

    table_put(table, column("kind", "kind"), text_cell(kind_names[row->waits.kind]));
    table_put(table, column("name", "in"), label_cell(row->waits.call->slice_kind->name));
    table_put(table, minor_column("site", "at"), text_cell(row->site));
    table_put(table, column("time", "time"),
              estimate_if(run->is_damaged, time_cell(row->waits.time_ns)));
    table_put(table, minor_column("count", "count"), number_cell(row->waits.count, STYLE_NUMBER));
    table_put(table, column("rank", has_ranks ? "rank" : NULL), rank_cell(row->waiter));
    table_put(table, minor_column("thread", "thread"), thread_cell(row, row->waiter));
    table_put(table, column("via_rank", NULL), rank_cell(row->via));
    table_put(table, column("cause_rank", has_ranks ? "for rank" : NULL), rank_cell(row->late));
    table_put(table, column("cause_thread", "for"), thread_cell(row, row->late));
    table_put(table, column("cause", "which is in"), cause_cell(&run->waiting, row->cause));
    table_put(table, minor_column("cause_line", "line"), text_cell(row->cause_line));
    table_put(table, minor_column("cause_region", "region"), region_cell(row->cause_region));
    table_put(table, minor_column("cause_share", "for a share of"),
              cell_if(row->cause.name && !row->has_few_samples,
                      number_cell(row->cause_share, STYLE_SHARE)));
}

static void note_limit(struct run *run)
{
    int64_t end_ns = trace_detail_end_ns(&run->trace);

    if (end_ns == run->trace.until_ns)
        return;
    document_add_fact(&run->document, "detail_until", time_cell(end_ns));
    ADD_NOTE(
        &run->document,
        "Note: the recording came to its size limit after %s. Totals are of the whole run, but "
        "waits, the ranks' efficiency, the critical path and the timeline's calls end there; "
        "tally record --max-size raises it",
        cell_describe(time_cell(end_ns)).text);
}

static void describe(void *state, struct run *run)
{
    struct waits *self = state;

    make_rows(self, run);
    add_listing(&run->document,
                (struct table){ "waits", "Waits", SCREEN_WAITS,
                                .row_count = BUFFER_COUNT(&self->rows, struct wait_row),
                                .fill_row = fill_row },
                self);
    wait_findings_describe(run, &self->rows);
    note_limit(run);
}

static void close_waits(void *state)
{
    struct waits *self = state;

    blame_free(&self->blame);
    buffer_free(&self->rows);
}

const struct analysis waits_analysis = {
    sizeof(struct waits), open_waits,           take,
    .describe = describe, .close = close_waits, .takes_no_ranks = true
};
