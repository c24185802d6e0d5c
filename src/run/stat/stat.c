#include "run/stat/stat.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/command/log.h"
#include "run/counters/checks.h"
#include "run/loop.h"

/* How often the kernel's accounting of a process that is not our child is read. */
static const uint64_t REFRESH_INTERVAL_NS = 10 * NS_PER_MS;

enum {
    TIMER_DELAY,
    TIMER_INTERVAL,
    TIMER_REFRESH,
    TIMER_COUNT
};

struct stat_run {
    const struct stat_job *job;
    struct count_plan plan;
    struct counters counters;
    struct tracer tracer;
    struct results results;
    struct results failed_results; /* with failed passes, for when no other is left */
    struct results interval;
    unsigned number; /* of the run, from 0 */
    bool was_interrupted;

    /* Of the pass at hand */
    struct timer timers[TIMER_COUNT];
    uint64_t start_ns;
    uint64_t counted_ns; /* since the start */

    /* Of the first pass that failed, or of the one that was interrupted */
    int exit_status;
    int fatal_signal;
};

/* ---- One pass ---- */

/* `ended` is the workload if it has ended, and else NULL. */
static void take_counts(struct stat_run *run, const struct workload *ended)
{
    const struct stat_job *job = run->job;
    struct results *interval = &run->interval;
    uint64_t begin_ns = run->counted_ns;

    run->counted_ns = clock_ns(CLOCK_MONOTONIC) - run->start_ns;
    counters_take(&run->counters, ended != NULL);
    if (job->request.delay_ns)
        explain_delayed_estimates(&run->counters);
    if (ended && ended->has_left_children)
        mark_left_children(&run->counters);
    if (!job->request.interval_ns)
        return;
    results_clear(interval);
    counters_report(&run->counters, interval, false);
    series_add(&interval->elapsed_ns, run->counted_ns - begin_ns);
    interval->interval_end_ns = run->counted_ns;
    job->take_interval(job->context, interval, begin_ns == 0);
}

static void end_interval(void *run)
{
    take_counts(run, NULL);
}

static void begin_counting(struct stat_run *run, uint64_t start_ns)
{
    uint64_t interval_ns = run->job->request.interval_ns;

    run->start_ns = start_ns;
    if (interval_ns)
        run->timers[TIMER_INTERVAL] =
            (struct timer){ start_ns + interval_ns, interval_ns, end_interval, run };
}

static void end_delay(void *context)
{
    struct stat_run *run = context;

    counters_restart(&run->counters);
    begin_counting(run, clock_ns(CLOCK_MONOTONIC));
}

static void refresh(void *counters)
{
    counters_refresh(counters);
}

/* Returns for how long it has counted. */
static uint64_t follow(struct stat_run *run, struct workload *workload, uint64_t start_ns)
{
    uint64_t delay_ns = run->job->request.delay_ns;

    run->counted_ns = 0;
    if (workload->watched)
        run->timers[TIMER_REFRESH] = (struct timer){ start_ns + REFRESH_INTERVAL_NS,
                                                     REFRESH_INTERVAL_NS, refresh, &run->counters };
    if (delay_ns)
        run->timers[TIMER_DELAY] = (struct timer){ start_ns + delay_ns, 0, end_delay, run };
    else
        begin_counting(run, start_ns);
    loop_run(workload, run->timers, TIMER_COUNT);
    if (run->timers[TIMER_DELAY].due_ns)
        counters_give_up(&run->counters, "the run ended before the delay did");
    else
        take_counts(run, workload);
    return run->counted_ns;
}

static bool is_repeated(const struct stat_run *run)
{
    return run->job->runs > 1 || run->plan.pass_count > 1;
}

/* A pass that has failed may have done anything but the same as the others. */
static void mark_unusual_pass(struct stat_run *run, const struct workload *workload)
{
    char *name = run->plan.pass_count == 1 ? must_format("run %u", run->number + 1)
                 : run->job->runs == 1
                     ? must_format("pass %zu", run->counters.pass + 1)
                     : must_format("pass %zu of run %u", run->counters.pass + 1, run->number + 1);
    char *note =
        workload->exit_status
            ? must_format("the command failed in %s, with status %d", name, workload->exit_status)
            : must_format("the command got signal %d in %s, and may have ended early",
                          workload->request_to_end, name);

    mark_pass(&run->counters, note, workload->exit_status != 0);
    free(note);
    free(name);
}

/* As in a shell's loop, a signal ends the repeats only if the command does not survive it. */
static void note_end(struct stat_run *run, const struct workload *workload)
{
    bool has_failed = workload->exit_status != 0;

    if (is_repeated(run) && (has_failed || workload->request_to_end))
        mark_unusual_pass(run, workload);
    run->was_interrupted = has_failed && workload->request_to_end;
    if (run->exit_status == 0 || run->was_interrupted) {
        run->exit_status = workload->exit_status;
        run->fatal_signal = workload->fatal_signal;
    }
}

/* Adds its time to `all_ns`, and to `good_ns` unless it fails. Returns 0, or the exit status for a
 * run that could not be made. */
static int run_pass(struct stat_run *run, struct series *good_ns, struct series *all_ns)
{
    const struct stat_job *job = run->job;
    const struct count_request *request = &job->request;
    struct workload workload = { .watched = request->set.id,
                                 .tracer = request_follows_threads(request) ? &run->tracer : NULL };
    int status = counters_start(&run->counters);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    workload.is_last =
        run->number + 1 == job->runs && run->counters.pass + 1 == run->plan.pass_count;
    workload.needs_stdout = job->needs_stdout;
    counters_add_settings(&run->counters, &workload);
    if (status == 0 && job->command)
        status = workload_launch(&workload, job->command);
    if (status != 0)
        return status;

    uint64_t elapsed_ns = follow(run, &workload, start_ns);
    series_add(all_ns, elapsed_ns);
    if (workload.exit_status == 0)
        series_add(good_ns, elapsed_ns);
    if (request->set.target == TALLY_TARGET_COMMANDS && !workload.tracer && !request->delay_ns)
        check_coverage(&run->counters, workload.cpu_ns);
    note_end(run, &workload);
    return 0;
}

/* ---- Runs ---- */

/* The counters of the very first pass are open already. */
static int run_passes(struct stat_run *run)
{
    size_t pass_count = run->plan.pass_count;
    struct series good_ns = { 0 };
    struct series all_ns = { 0 };

    for (size_t pass = 0; pass < pass_count; pass++) {
        /* New sets leave out what is still running of the last run. */
        int status = run->number == 0 && pass == 0 ? 0 : counters_open(&run->counters, pass);

        if (status == 0)
            status = run_pass(run, &good_ns, &all_ns);
        if (status != 0)
            return status;
        if (run->was_interrupted && pass + 1 < pass_count) {
            log_error("interrupted in pass %zu of %zu, so that run is left out", pass + 1,
                      pass_count);
            return 0;
        }
    }
    counters_report(&run->counters, &run->failed_results, true);
    series_add(&run->failed_results.elapsed_ns, all_ns.mean);
    drop_failed_passes(&run->counters);
    counters_report(&run->counters, &run->results, true);
    if (good_ns.count > 0)
        series_add(&run->results.elapsed_ns, good_ns.mean);
    return 0;
}

int stat_prepare(struct stat_run **prepared, const struct stat_job *job)
{
    struct stat_run *run = *prepared = must_have(calloc(1, sizeof *run));
    int status = workload_prepare(job->command, job->pinned_cpus);

    run->job = job;
    run->tracer = (struct tracer){ counters_begin_thread, counters_end_thread, &run->counters };
    if (status == 0)
        status = count_plan_make(&run->plan, &job->request);
    if (status == 0)
        status = check_delay(&run->plan, &job->request);
    if (status == 0)
        status = counters_init(&run->counters, &job->request, &run->plan);
    return status ? status : open_and_check(&run->counters);
}

int stat_count(struct stat_run *run, const struct results **results)
{
    const struct stat_job *job = run->job;
    int status = 0;

    run->results.pass_count = run->plan.pass_count;
    run->results.rank = run->interval.rank = job->rank;
    run->results.has_scopes = run->interval.has_scopes = job->request.division != UNDIVIDED;
    run->failed_results = run->results;
    for (; run->number < job->runs && status == 0 && !run->was_interrupted; run->number++)
        status = run_passes(run);

    /* Some commands never end with 0. Their counts are given, and marked if there were several. */
    *results = run->results.elapsed_ns.count > 0 ? &run->results : &run->failed_results;
    if ((*results)->elapsed_ns.count == 0)
        *results = NULL;
    return status ? status : run->exit_status;
}

bool stat_has_given_intervals(const struct stat_run *run)
{
    return run->interval.elapsed_ns.count > 0;
}

void stat_finish(struct stat_run *run)
{
    int fatal_signal = run->fatal_signal;

    results_free(&run->results);
    results_free(&run->failed_results);
    results_free(&run->interval);
    counters_free(&run->counters);
    count_plan_free(&run->plan);
    free(run);
    workload_finish(fatal_signal);
}
