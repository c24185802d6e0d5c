/* tally stat: takes the options, has the workload counted, and prints. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text/text.h"
#include "cli/cli.h"
#include "cli/stat/output.h"

struct printer {
    const struct stat_options *options;
    FILE *out;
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

static int open_output(struct printer *printer)
{
    static char whole_table[1 << 16];
    const char *path = printer->options->output;

    if (!path || strcmp(path, "-") == 0) {
        /* In one piece, between the lines of the command and of other ranks. */
        printer->out = path ? stdout : stderr;
        setvbuf(printer->out, whole_table, _IOFBF, sizeof whole_table);
        return 0;
    }

    char *own_path = path_for_rank(path, printer->options->job.rank);
    printer->out = fopen(own_path, "we");

    int status = printer->out ? 0 : log_error("cannot write to %s: %s", own_path, strerror(errno));
    free(own_path);
    return status;
}

static void print_for_programs(const struct printer *printer, const struct results *results,
                               bool is_first)
{
    if (printer->options->format == FORMAT_CSV)
        print_csv(printer->out, results, is_first);
    else if (printer->options->format == FORMAT_PERF_CSV)
        print_perf_csv(printer->out, results, printer->options);
    else
        print_json(printer->out, results);
}

static void print_interval(void *context, const struct results *interval, bool is_first)
{
    const struct printer *printer = context;

    if (printer->options->format == FORMAT_TABLE)
        print_table_interval(printer->out, interval, is_first);
    else
        print_for_programs(printer, interval, is_first);
    fflush(printer->out);
}

static int count_and_print(struct printer *printer, struct stat_run *run)
{
    const struct stat_options *options = printer->options;
    const struct results *results;
    int status = stat_count(run, &results);

    if (results && options->format == FORMAT_TABLE)
        print_table(printer->out, results, options);
    else if (results && !stat_has_given_intervals(run))
        print_for_programs(printer, results, true);

    int output_status =
        finish_output(printer->out, options->output ? options->output : "standard error");
    return status ? status : output_status;
}

int stat_main(int argc, char **argv)
{
    struct stat_options options;
    struct printer printer = { &options };
    struct stat_run *run = NULL;
    int status = stat_parse_options(&options, argc, argv);

    options.job.take_interval = print_interval;
    options.job.context = &printer;
    if (status == 0 && options.wants_help)
        status = print_help(STAT_HELP);
    else if (status == 0 && (status = stat_prepare(&run, &options.job)) == 0 &&
             (status = open_output(&printer)) == 0)
        status = count_and_print(&printer, run);
    if (run)
        stat_finish(run);
    request_free(&options.job.request);
    return status;
}
