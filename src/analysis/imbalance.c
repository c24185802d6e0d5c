/* Says which regions are out of balance over ranks or threads. */
#include "analysis/analysis.h"

/* An imbalance is worth a sentence if it is that large, and costs that share of the run. */
static const double IMBALANCE_MIN = 0.2, COST_MIN = 0.05;

struct imbalance {
    const struct slice_kind *kind; /* NULL for none */
    struct straggler straggler;
};

static bool stands_out(const struct profile *profile, const struct straggler *straggler)
{
    return straggler->track && straggler->time_ns >= (1 + IMBALANCE_MIN) * straggler->mean_ns &&
           straggler->cost_ns > COST_MIN * (double)profile->elapsed_ns;
}

static void describe_one(struct document *document, const struct imbalance *imbalance,
                         bool is_of_threads)
{
    const struct straggler *straggler = &imbalance->straggler;

    if (!imbalance->kind)
        return;
    ADD_FINDING(document,
                "'%s' is out of balance: %s%srank %d spends %s in it, and the mean is %s.",
                imbalance->kind->name->text, is_of_threads ? straggler->track->name->text : "",
                is_of_threads ? " of " : "", straggler->track->rank->number,
                cell_describe(time_cell(straggler->time_ns)).text,
                cell_describe(time_cell(straggler->mean_ns)).text);
}

/* Uneven work shows twice: in itself, and in the region where the others wait for it. Times cannot
 * tell the two apart, so the two worst are named, in the order in which the program reached them.
 */
static void describe_worst(struct run *run, bool is_of_threads)
{
    struct imbalance worst = { 0 };
    struct imbalance second = { 0 };

    BUFFER_FOR_EACH (struct region *, region, &run->profile.regions) {
        struct imbalance here = { (*region)->all.sum.kind, is_of_threads
                                                               ? (*region)->slowest_thread
                                                               : (*region)->slowest_rank };

        if (!stands_out(&run->profile, &here.straggler))
            continue;
        if (here.straggler.cost_ns > worst.straggler.cost_ns) {
            second = worst;
            worst = here;
        } else if (here.straggler.cost_ns > second.straggler.cost_ns) {
            second = here;
        }
    }

    bool is_reversed = worst.kind && second.kind && second.kind->number < worst.kind->number;
    describe_one(&run->document, is_reversed ? &second : &worst, is_of_threads);
    describe_one(&run->document, is_reversed ? &worst : &second, is_of_threads);
}

/* A scheduler is free to give one worker all the tasks of a codelet. */
static void describe(void *state, struct run *run)
{
    (void)state;
    describe_worst(run, false);
    if (!run->trace.has_tasks)
        describe_worst(run, true);
}

const struct analysis imbalance_analysis = { .describe = describe };
