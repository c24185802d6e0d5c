#include "sources/cuda/scheduling.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "sources/cuda/meters.h"

static const struct cuda_metric *metric_of(const struct plan *plan, size_t term)
{
    return plan->terms[term].event->detail;
}

static int check_target(const struct plan *plan)
{
    const struct tally_set_options *options = plan->options;

    if (options->id || options->cpus || options->target > TALLY_TARGET_COMMANDS)
        return fail(TALLY_EUNSUPPORTED,
                    "a GPU's counters follow a CUDA context, so they count this "
                    "process or a command, and no other target");
    if (plan->must_pause)
        return fail(TALLY_EUNSUPPORTED, "CUPTI cannot be called in a signal handler, so the set "
                                        "cannot have overflow");
    return 0;
}

/* Explains why the batch's last metric does not fit. If it fits beside each other one alone, the
 * message names them all. */
static int fail_clash(const struct cuda_batch *batch)
{
    const char *pair[2] = { batch->metrics[batch->count - 1] };
    int alone = chip_count_passes(batch->chip, pair, 1);
    char names[400] = "";

    if (alone > 1)
        return fail(TALLY_EUNSUPPORTED,
                    "%s alone takes %d passes over the GPU's work; tally stat --passes runs a "
                    "command once for each",
                    pair[0], alone);
    for (int takes_all = 0; takes_all < 2 && !*names; takes_all++) {
        for (size_t i = 0; i + 1 < batch->count; i++) {
            size_t used = strlen(names);

            pair[1] = batch->metrics[i];
            if (takes_all || chip_count_passes(batch->chip, pair, 2) > 1)
                snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", pair[1]);
        }
    }
    return fail(TALLY_ECOUNTERS,
                "it clashes with %s: together they take more than one pass; count "
                "them in different runs, as tally stat --passes does",
                names);
}

static int check_passes(const struct cuda_batch *batch, const struct plan *plan,
                        const struct cuda_metric *added)
{
    if (added->pass && plan->options->target != TALLY_TARGET_COMMANDS)
        return fail(TALLY_EUNSUPPORTED, "pass= is for commands, which can be run again");
    if (batch->count > 1 && (added->pass || batch->replayed))
        return fail(TALLY_ECOUNTERS,
                    "a metric of several passes needs the GPU's counters to itself");
    if (added->pass)
        return 0;

    int passes = chip_count_passes(batch->chip, batch->metrics, batch->count);
    if (passes > 1)
        return fail_clash(batch);
    return passes < 0 ? passes : 0;
}

static int add(struct cuda_batch *batch, const struct plan *plan, size_t term)
{
    if (batch->count == PROFILER_METRICS_MAX)
        return fail(TALLY_ECOUNTERS, "a set has at most %d metrics of one GPU",
                    PROFILER_METRICS_MAX);
    batch->chip = metric_of(plan, term)->chip;
    batch->terms[batch->count] = (uint16_t)term;
    batch->metrics[batch->count++] = metric_of(plan, term)->name;

    int result = check_target(plan);
    if (result == 0)
        result = check_passes(batch, plan, metric_of(plan, term));
    if (result == 0 && metric_of(plan, term)->pass)
        batch->replayed = metric_of(plan, term);
    batch->count -= result < 0;
    return result;
}

static int open_device(struct plan *plan, int device, struct results_segment **segment)
{
    struct cuda_batch batch = { .device = device };
    int result = 0;

    for (size_t term = 0; term < plan->term_count && result == 0; term++)
        if (plan_wants(plan, term) && metric_of(plan, term)->device == device &&
            (result = add(&batch, plan, term)) < 0)
            result = plan_reject(plan, term, result, false);
    if (result < 0 || batch.count == 0)
        return result;

    int error = plan->options->target == TALLY_TARGET_COMMANDS
                    ? command_meters_open(plan, &batch, segment)
                    : context_meters_open(plan, &batch);
    for (size_t i = 0; error < 0 && i < batch.count && result == 0; i++)
        result = plan_reject(plan, batch.terms[i], error, false);
    return result;
}

int cuda_open_meters(struct plan *plan)
{
    struct results_segment *segment = NULL;
    uint64_t devices = 0;
    int result = 0;

    for (size_t term = 0; term < plan->term_count; term++)
        if (plan_wants(plan, term))
            devices |= 1ULL << metric_of(plan, term)->device;
    for (int device = 0; devices >> device && result == 0; device++)
        if (devices >> device & 1)
            result = open_device(plan, device, &segment);
    return result;
}
