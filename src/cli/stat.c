/* tally stat: opens a set, lets the workload run, and prints. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/stat_output.h"
#include "cli/workload.h"

/* How often a process that is not our child is looked at. */
static const uint64_t WATCH_INTERVAL_NS = 10 * NS_PER_MS;

#define DEFAULT_EVENTS                                                                             \
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

struct job {
    struct stat_options options;
    FILE *out;
    struct tally_set *set;
    struct tally_value *values;
    struct tally_value *sums; /* of this run's intervals */
    struct results results;
    struct results interval;
};

static int open_set(struct job *job)
{
    const struct stat_options *options = &job->options;
    const char *events = options->events;

    /* On a CPU, the clock runs whether or not a task does. */
    if (!events)
        events = options->set.target == TALLY_TARGET_CPUS ? "cpu-clock," DEFAULT_EVENTS
                                                          : "task-clock," DEFAULT_EVENTS;
    tally_set_close(job->set);
    return tally_set_open(&job->set, events, &options->set) < 0 ? complain("%s", tally_last_error())
                                                                : 0;
}

/* Tells of events that were asked for in vain now, and not after a long run. */
static int check_events(const struct job *job)
{
    const struct stat_options *options = &job->options;
    size_t count = tally_set_size(job->set);
    size_t failures = 0;
    bool refuses = false;

    for (size_t i = 0; i < count; i++) {
        failures += tally_set_status(job->set, i) < 0;
        refuses |= options->set.exact && tally_set_status(job->set, i) == TALLY_ECOUNTERS;
    }
    refuses |= failures == count;

    bool would_spoil_data = options->format != FORMAT_TABLE && !options->output;
    for (size_t i = 0; i < count; i++)
        if (tally_set_status(job->set, i) < 0 &&
            (refuses || (options->events && !would_spoil_data)))
            complain("cannot count '%.100s': %s", tally_event_name(tally_set_event(job->set, i)),
                     tally_set_note(job->set, i));
    return refuses ? EXIT_TALLY_FAILED : 0;
}

static int open_output(struct job *job)
{
    const char *path = job->options.output;

    if (!path) {
        /* Whole lines, between those of the command. */
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        job->out = stderr;
    } else {
        job->out = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    }
    return job->out ? 0 : complain("cannot write to %s: %s", path, strerror(errno));
}

static bool is_accounted(const struct tally_set *set, size_t index)
{
    return strcmp(tally_set_source(set, index), "rusage") == 0;
}

static bool uses_accounting(const struct tally_set *set)
{
    for (size_t i = 0; i < tally_set_size(set); i++)
        if (is_accounted(set, i))
            return true;
    return false;
}

static void add_to_sums(struct job *job, bool is_first)
{
    for (size_t i = 0; i < job->results.count; i++) {
        const struct tally_value *value = &job->values[i];
        struct tally_value *sum = &job->sums[i];

        sum->enabled_ns += value->enabled_ns;
        sum->running_ns += value->running_ns;
        if (value->quality != TALLY_UNMEASURED)
            sum->count += value->count;
        /* Measured in some intervals and not in others, it is short, but not nothing. */
        sum->quality =
            is_first || sum->quality == value->quality ? value->quality : TALLY_ESTIMATED;
    }
}

static void print_interval(struct job *job, uint64_t begin_ns, uint64_t end_ns)
{
    struct results *interval = &job->interval;

    results_clear(interval);
    results_add(interval, job->values, end_ns - begin_ns);
    interval->interval_end_ns = end_ns;
    if (job->options.format == FORMAT_TABLE)
        print_table_interval(job->out, interval, begin_ns == 0);
    else if (job->options.format == FORMAT_CSV)
        print_csv(job->out, interval, begin_ns == 0);
    else
        print_json(job->out, interval);
    fflush(job->out);
}

/* Leaves the run's values in job->sums, and returns its length. */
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
            /* The kernel's accounting of a process goes when the process does. */
            if (uses_accounting(job->set))
                tally_set_read(job->set, job->values);
            continue;
        }
        if (has_ended)
            tally_set_stop(job->set, job->values);
        else
            tally_set_reset(job->set, job->values);
        add_to_sums(job, begin_ns == 0);
        if (interval_ns)
            print_interval(job, begin_ns, now_ns);
        begin_ns = now_ns;
    }
    return begin_ns;
}

/* The kernel stops counting a program that gains privileges, and gives no sign of it. */
static void check_coverage(struct job *job, const struct workload *workload)
{
    /* Starting and ending a process take CPU time outside the count, but not this much. */
    static const uint64_t SLACK_NS = 20 * NS_PER_MS;
    static const uint64_t EXEC_ONLY_NS = 100 * NS_PER_US;

    for (size_t i = 0; i < job->results.count; i++) {
        struct tally_value *sum = &job->sums[i];

        if (is_accounted(job->set, i) || sum->quality == TALLY_UNMEASURED)
            continue;
        if (sum->enabled_ns < EXEC_ONLY_NS && workload->cpu_ns > 20 * sum->enabled_ns) {
            *sum = (struct tally_value){ .quality = TALLY_UNMEASURED };
        } else if (workload->cpu_ns > 2 * sum->enabled_ns + SLACK_NS) {
            sum->quality = TALLY_ESTIMATED;
            result_set_note(&job->results.items[i],
                            "too low: much of the command was closed to counting, as a "
                            "set-user-ID program is");
        }
    }
}

/* Returns 0, or the exit status for a run that could not be made. */
static int run_once(struct job *job, struct workload *workload)
{
    const struct stat_options *options = &job->options;

    *workload = (struct workload){ .watched = options->set.id };
    memset(job->sums, 0, job->results.count * sizeof *job->sums);
    if (tally_set_start(job->set) < 0)
        return complain("%s", tally_last_error());

    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    int status = options->command ? workload_launch(workload, options->command) : 0;
    if (status != 0)
        return status;

    uint64_t elapsed_ns = follow(job, workload, start_ns);
    if (options->set.target == TALLY_TARGET_COMMANDS)
        check_coverage(job, workload);
    results_add(&job->results, job->sums, elapsed_ns);
    return 0;
}

/* The first status other than 0 is passed on. */
static int run_all(struct job *job)
{
    struct workload workload = { 0 };
    int exit_status = 0;

    for (unsigned run = 0; run < job->options.runs && !workload.was_interrupted; run++) {
        /* A new set leaves out what is still running of the last run. */
        int status = run > 0 ? open_set(job) : 0;

        if (status == 0)
            status = run_once(job, &workload);
        if (status != 0)
            return status;
        exit_status = exit_status ? exit_status : workload.exit_status;
    }
    return exit_status;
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
    size_t event_count = tally_set_size(job->set);
    const char *output = job->options.output;

    job->values = must_have(calloc(2 * event_count, sizeof *job->values));
    job->sums = job->values + event_count;
    results_init(&job->results, job->set);
    results_init(&job->interval, job->set);

    int status = run_all(job);
    print_summary(job);

    int output_status = finish_output(job->out, output ? output : "standard error");
    results_free(&job->results);
    results_free(&job->interval);
    free(job->values);
    return status ? status : output_status;
}

int stat_main(int argc, char **argv)
{
    struct job job = { 0 };
    int status = stat_parse_options(&job.options, argc, argv);

    if (status == 0 && job.options.wants_help) {
        fputs(STAT_HELP, stdout);
        status = finish_output(stdout, "standard output");
    } else if (status == 0) {
        workload_prepare();
        status = open_set(&job);
        if (status == 0)
            status = check_events(&job);
        if (status == 0)
            status = open_output(&job);
        if (status == 0)
            status = count(&job);
    }
    tally_set_close(job.set);
    free(job.options.events);
    return status;
}
