/* tally stat: opens the counters, lets the workload run, and prints. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/stat/checks.h"
#include "cli/stat/output.h"
#include "run/workload.h"

/* How often a process that is not our child is looked at. */
static const uint64_t WATCH_INTERVAL_NS = 10 * NS_PER_MS;

struct job {
    struct stat_options options;
    struct stat_plan plan;
    struct counters counters;
    struct tracer tracer;
    FILE *out;
    struct results results;
    struct results failed_results; /* with failed passes, for when no other is left */
    struct results interval;
    unsigned run;
    bool was_interrupted;

    /* Of the first pass that failed, or of the one that was interrupted */
    int exit_status;
    int fatal_signal;
};

/* counts.json becomes counts.3.json. Devices and pipes are shared. */
static char *path_for_rank(const char *path, int rank)
{
    const char *name = basename(path);
    const char *dot = *name ? strrchr(name + 1, '.') : NULL;
    struct stat status;

    if (rank < 0 || text_after(path, "/dev/") == name || text_after(path, "/dev/fd/") ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return must_format("%s", path);
    return must_format("%.*s.%d%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, rank,
                       dot ? dot : "");
}

static int open_output(struct job *job)
{
    static char whole_table[1 << 16];
    const char *path = job->options.output;

    if (!path || strcmp(path, "-") == 0) {
        /* In one piece, between the lines of the command and of other ranks. */
        job->out = path ? stdout : stderr;
        setvbuf(job->out, whole_table, _IOFBF, sizeof whole_table);
        return 0;
    }

    char *own_path = path_for_rank(path, job->options.rank);
    job->out = fopen(own_path, "we");

    int status = job->out ? 0 : log_error("cannot write to %s: %s", own_path, strerror(errno));
    free(own_path);
    return status;
}

static void print_for_programs(const struct job *job, const struct results *results, bool is_first)
{
    if (job->options.format == FORMAT_CSV)
        print_csv(job->out, results, is_first);
    else if (job->options.format == FORMAT_PERF_CSV)
        print_perf_csv(job->out, results, &job->options);
    else
        print_json(job->out, results);
}

static void print_interval(struct job *job, uint64_t begin_ns, uint64_t end_ns)
{
    struct results *interval = &job->interval;

    results_clear(interval);
    counters_report(&job->counters, interval, false);
    series_add(&interval->elapsed_ns, end_ns - begin_ns);
    interval->interval_end_ns = end_ns;
    if (job->options.format == FORMAT_TABLE)
        print_table_interval(job->out, interval, begin_ns == 0);
    else
        print_for_programs(job, interval, begin_ns == 0);
    fflush(job->out);
}

/* True if the workload has ended before the deadline. */
static bool wait_until(struct job *job, struct workload *workload, uint64_t deadline_ns)
{
    for (;;) {
        uint64_t watch_ns = clock_ns(CLOCK_MONOTONIC) + WATCH_INTERVAL_NS;

        if (workload_wait(workload, workload->watched ? MIN(watch_ns, deadline_ns) : deadline_ns))
            return true;
        if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
            return false;
        counters_refresh(&job->counters);
    }
}

/* Returns for how long it has counted. */
static uint64_t follow(struct job *job, struct workload *workload, uint64_t start_ns)
{
    uint64_t interval_ns = job->options.interval_ns;
    uint64_t begin_ns = 0;

    if (job->options.delay_ns) {
        if (wait_until(job, workload, start_ns + job->options.delay_ns)) {
            counters_give_up(&job->counters, "the run ended before the delay did");
            return 0;
        }
        counters_restart(&job->counters);
        start_ns = clock_ns(CLOCK_MONOTONIC);
    }
    for (bool has_ended = false; !has_ended;) {
        uint64_t due_ns = interval_ns ? (begin_ns / interval_ns + 1) * interval_ns : INT64_MAX;

        has_ended = wait_until(job, workload, start_ns + due_ns);

        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
        counters_take(&job->counters, has_ended);
        if (job->options.delay_ns)
            explain_delayed_estimates(&job->counters);
        if (has_ended && workload->has_left_children)
            mark_left_children(&job->counters);
        if (interval_ns)
            print_interval(job, begin_ns, now_ns);
        begin_ns = now_ns;
    }
    return begin_ns;
}

static bool is_repeated(const struct job *job)
{
    return job->options.runs > 1 || job->plan.pass_count > 1;
}

/* A pass that has failed may have done anything but the same as the others. */
static void mark_unusual_pass(struct job *job, const struct workload *workload)
{
    char *name = job->plan.pass_count == 1 ? must_format("run %u", job->run + 1)
                 : job->options.runs == 1
                     ? must_format("pass %zu", job->counters.pass + 1)
                     : must_format("pass %zu of run %u", job->counters.pass + 1, job->run + 1);
    char *note =
        workload->exit_status
            ? must_format("the command failed in %s, with status %d", name, workload->exit_status)
            : must_format("the command got signal %d in %s, and may have ended early",
                          workload->request_to_end, name);

    mark_pass(&job->counters, note, workload->exit_status != 0);
    free(note);
    free(name);
}

/* As in a shell's loop, a signal ends the repeats only if the command does not survive it. */
static void note_end(struct job *job, const struct workload *workload)
{
    bool has_failed = workload->exit_status != 0;

    if (is_repeated(job) && (has_failed || workload->request_to_end))
        mark_unusual_pass(job, workload);
    job->was_interrupted = has_failed && workload->request_to_end;
    if (job->exit_status == 0 || job->was_interrupted) {
        job->exit_status = workload->exit_status;
        job->fatal_signal = workload->fatal_signal;
    }
}

/* Adds its time to `all_ns`, and to `good_ns` unless it fails. Returns 0, or the exit status for a
 * run that could not be made. */
static int run_pass(struct job *job, struct series *good_ns, struct series *all_ns)
{
    const struct stat_options *options = &job->options;
    struct workload workload = { .watched = options->set.id,
                                 .tracer = stat_follows_threads(options) ? &job->tracer : NULL };
    int status = counters_start(&job->counters);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    workload.is_last =
        job->run + 1 == options->runs && job->counters.pass + 1 == job->plan.pass_count;
    workload.needs_stdout = job->out == stdout;
    counters_add_settings(&job->counters, &workload);
    if (status == 0 && options->command)
        status = workload_launch(&workload, options->command);
    if (status != 0)
        return status;

    uint64_t elapsed_ns = follow(job, &workload, start_ns);
    series_add(all_ns, elapsed_ns);
    if (workload.exit_status == 0)
        series_add(good_ns, elapsed_ns);
    if (options->set.target == TALLY_TARGET_COMMANDS && !workload.tracer && !options->delay_ns)
        check_coverage(&job->counters, workload.cpu_ns);
    note_end(job, &workload);
    return 0;
}

/* The counters of the very first pass are open already. */
static int run_passes(struct job *job)
{
    size_t pass_count = job->plan.pass_count;
    struct series good_ns = { 0 };
    struct series all_ns = { 0 };

    for (size_t pass = 0; pass < pass_count; pass++) {
        /* New sets leave out what is still running of the last run. */
        int status = job->run == 0 && pass == 0 ? 0 : counters_open(&job->counters, pass);

        if (status == 0)
            status = run_pass(job, &good_ns, &all_ns);
        if (status != 0)
            return status;
        if (job->was_interrupted && pass + 1 < pass_count) {
            log_error("interrupted in pass %zu of %zu, so that run is left out", pass + 1,
                      pass_count);
            return 0;
        }
    }
    counters_report(&job->counters, &job->failed_results, true);
    series_add(&job->failed_results.elapsed_ns, all_ns.mean);
    drop_failed_passes(&job->counters);
    counters_report(&job->counters, &job->results, true);
    if (good_ns.count > 0)
        series_add(&job->results.elapsed_ns, good_ns.mean);
    return 0;
}

/* Some commands never end with 0. Their counts are given, and marked if there were several runs. */
static void print_summary(const struct job *job)
{
    const struct results *results =
        job->results.elapsed_ns.count > 0 ? &job->results : &job->failed_results;

    if (results->elapsed_ns.count == 0)
        return;
    if (job->options.format == FORMAT_TABLE)
        print_table(job->out, results, &job->options);
    else if (job->interval.elapsed_ns.count == 0)
        print_for_programs(job, results, true);
}

static int count(struct job *job)
{
    const char *output = job->options.output;
    int status = 0;

    job->results.pass_count = job->plan.pass_count;
    job->results.rank = job->interval.rank = job->options.rank;
    job->results.has_scopes = job->interval.has_scopes = job->options.division != UNDIVIDED;
    job->failed_results = job->results;
    for (; job->run < job->options.runs && status == 0 && !job->was_interrupted; job->run++)
        status = run_passes(job);
    print_summary(job);

    int output_status = finish_output(job->out, output ? output : "standard error");
    results_free(&job->results);
    results_free(&job->failed_results);
    results_free(&job->interval);
    if (status == 0)
        status = job->exit_status;
    return status ? status : output_status;
}

static int prepare(struct job *job)
{
    int status = workload_prepare(job->options.command, job->options.pinned_cpus);

    job->tracer = (struct tracer){ counters_begin_thread, counters_end_thread, &job->counters };
    if (status == 0)
        status = stat_plan_make(&job->plan, &job->options);
    if (status == 0)
        status = check_delay(&job->plan, &job->options);
    if (status == 0)
        status = counters_init(&job->counters, &job->options, &job->plan);
    if (status == 0)
        status = open_and_check(&job->counters);
    return status ? status : open_output(job);
}

int stat_main(int argc, char **argv)
{
    struct job job = { 0 };
    int status = stat_parse_options(&job.options, argc, argv);

    if (status == 0 && job.options.wants_help)
        status = print_help(STAT_HELP);
    else if (status == 0 && (status = prepare(&job)) == 0)
        status = count(&job);
    counters_free(&job.counters);
    stat_plan_free(&job.plan);
    stat_free_options(&job.options);
    workload_finish(job.fatal_signal);
    return status;
}
