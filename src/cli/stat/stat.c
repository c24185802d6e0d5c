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
#include "cli/stat/workload.h"

/* How often a process that is not our child is looked at. */
static const uint64_t WATCH_INTERVAL_NS = 10 * NS_PER_MS;

struct job {
    struct stat_options options;
    struct stat_plan plan;
    struct counters counters;
    struct tracer tracer;
    FILE *out;
    struct results results;
    struct results interval;
    int exit_status; /* the command's first other than 0 */
    bool was_interrupted;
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

    int status = job->out ? 0 : complain("cannot write to %s: %s", own_path, strerror(errno));
    free(own_path);
    return status;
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
    else if (job->options.format == FORMAT_CSV)
        print_csv(job->out, interval, begin_ns == 0);
    else
        print_json(job->out, interval);
    fflush(job->out);
}

/* Returns how long it took. */
static uint64_t follow(struct job *job, struct workload *workload, uint64_t start_ns)
{
    uint64_t interval_ns = job->options.interval_ns;
    uint64_t begin_ns = 0;

    for (bool has_ended = false; !has_ended;) {
        uint64_t due_ns = interval_ns ? (begin_ns / interval_ns + 1) * interval_ns : INT64_MAX;
        uint64_t watch_ns = clock_ns(CLOCK_MONOTONIC) + WATCH_INTERVAL_NS;

        has_ended = workload_wait(workload, workload->watched ? MIN(watch_ns, start_ns + due_ns)
                                                              : start_ns + due_ns);

        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
        if (!has_ended && now_ns < due_ns) {
            counters_refresh(&job->counters);
            continue;
        }
        counters_take(&job->counters, has_ended);
        if (interval_ns)
            print_interval(job, begin_ns, now_ns);
        begin_ns = now_ns;
    }
    return begin_ns;
}

/* Adds to `elapsed_ns`. Returns 0, or the exit status for a run that could not be made. */
static int run_pass(struct job *job, uint64_t *elapsed_ns)
{
    const struct stat_options *options = &job->options;
    struct workload workload = { .watched = options->set.id,
                                 .tracer = stat_follows_threads(options) ? &job->tracer : NULL };
    int status = counters_start(&job->counters);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    for (size_t i = 0; i + 1 < LENGTH(workload.settings); i++)
        workload.settings[i] = counters_environment(&job->counters, i);
    if (status == 0 && options->command)
        status = workload_launch(&workload, options->command);
    if (status != 0)
        return status;
    *elapsed_ns += follow(job, &workload, start_ns);
    if (options->set.target == TALLY_TARGET_COMMANDS && !workload.tracer)
        check_coverage(&job->counters, workload.cpu_ns);
    job->exit_status = job->exit_status ? job->exit_status : workload.exit_status;
    job->was_interrupted = workload.was_interrupted;
    return 0;
}

/* The counters of the very first pass are open already. */
static int run_passes(struct job *job, bool is_first_run)
{
    size_t pass_count = job->plan.pass_count;
    uint64_t elapsed_ns = 0;

    for (size_t pass = 0; pass < pass_count; pass++) {
        /* New sets leave out what is still running of the last run. */
        int status = is_first_run && pass == 0 ? 0 : counters_open(&job->counters, pass);

        if (status == 0)
            status = run_pass(job, &elapsed_ns);
        if (status != 0)
            return status;
        if (job->was_interrupted && pass_count > 1) {
            complain("interrupted in pass %zu of %zu, so that run is left out", pass + 1,
                     pass_count);
            return job->exit_status ? 0 : EXIT_TALLY_FAILED;
        }
    }
    counters_report(&job->counters, &job->results, true);
    series_add(&job->results.elapsed_ns, (long double)elapsed_ns / pass_count);
    return 0;
}

static void print_summary(const struct job *job)
{
    if (job->results.elapsed_ns.count == 0)
        return;
    if (job->options.format == FORMAT_TABLE)
        print_table(job->out, &job->results, &job->options);
    else if (!job->options.interval_ns && job->options.format == FORMAT_CSV)
        print_csv(job->out, &job->results, true);
    else if (!job->options.interval_ns)
        print_json(job->out, &job->results);
}

static int count(struct job *job)
{
    const char *output = job->options.output;
    int status = 0;

    job->results.pass_count = job->plan.pass_count;
    job->results.rank = job->interval.rank = job->options.rank;
    job->results.has_scopes = job->interval.has_scopes = job->options.division != UNDIVIDED;
    for (unsigned run = 0; run < job->options.runs && status == 0 && !job->was_interrupted; run++)
        status = run_passes(job, run == 0);
    print_summary(job);

    int output_status = finish_output(job->out, output ? output : "standard error");
    results_free(&job->results);
    results_free(&job->interval);
    if (status == 0)
        status = job->exit_status;
    return status ? status : output_status;
}

static int prepare(struct job *job)
{
    int status = workload_prepare(job->options.pinned_cpus);

    job->tracer = (struct tracer){ counters_begin_thread, counters_end_thread, &job->counters };
    if (status == 0)
        status = stat_plan_make(&job->plan, &job->options);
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
    free(job.options.events);
    free(job.options.metrics);
    return status;
}
