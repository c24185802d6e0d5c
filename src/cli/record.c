/* The command line of `tally record`. */
#include <getopt.h>

#include "base/text/comma_list.h"
#include "cli/cli.h"
#include "run/record/record.h"

static const char HELP[] =
    "Usage: tally record [OPTION]... -o DIR [--] COMMAND [ARGUMENT]...\n"
    "\n"
    "Keeps every region of a command with its counts, and samples the counters, energy and GPUs.\n"
    "It passes the command's exit status on. Under mpirun or srun, each rank writes its own file.\n"
    "\n"
    "  -o, --output DIR    the folder for the recording, which must not hold one yet\n"
    "  -e, --event LIST    events, with commas between them; tally list shows them\n"
    "  -M, --metric LIST   ipc, flops, cache, branch, tlb, memory, topdown or energy\n"
    "  -I, --interval MS   sample every MS milliseconds, and not every 100\n"
    "  -r, --repeat N      record N runs, in DIR/1 to DIR/N, so that tally diff knows their noise\n"
    "\n"
    "Example: mpirun -np 4 tally record -M flops -o run1 -- ./app; tally report run1\n";

static int take_option(struct record_job *job, int letter, char **argv)
{
    int number = 0;

    if ((letter == 'I' || letter == 'r') && take_number(&number, letter) != 0)
        return EXIT_TALLY_FAILED;
    switch (letter) {
    case 'e':
        comma_list_add(&job->request.events, optarg);
        break;
    case 'M':
        comma_list_add(&job->request.metrics, optarg);
        break;
    case 'I':
        job->request.interval_ns = (uint64_t)number * NS_PER_MS;
        break;
    case 'r':
        job->runs = (unsigned)number;
        break;
    case 'o':
        job->folder = optarg;
        break;
    case 'h':
        return print_help(HELP);
    default:
        return log_option_error(letter, argv);
    }
    return GO_ON;
}

static int take_options(struct record_job *job, int argc, char **argv)
{
    static const struct option long_options[] = {
        { "event", required_argument, NULL, 'e' },
        { "metric", required_argument, NULL, 'M' },
        { "interval", required_argument, NULL, 'I' },
        { "repeat", required_argument, NULL, 'r' },
        { "output", required_argument, NULL, 'o' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };

    for (int letter;
         (letter = getopt_long(argc, argv, "+:e:M:I:r:o:h", long_options, NULL)) >= 0;) {
        int status = take_option(job, letter, argv);

        if (status != GO_ON)
            return status;
    }
    if (!job->folder || !*job->folder || *job->folder == '-')
        return log_error("name a folder for the recording, as in: tally record -o run1 -- ./app");
    if (optind == argc)
        return log_error("name a command to record, as in: tally record -o run1 -- ./app");
    job->command = argv + optind;
    return GO_ON;
}

int record_main(int argc, char **argv)
{
    struct record_job job = {
        .request.set = { sizeof job.request.set, TALLY_TARGET_COMMANDS, .partial = true },
        .request.interval_ns = 100 * NS_PER_MS,
    };
    int status = take_options(&job, argc, argv);

    if (status == GO_ON)
        status = record_run(&job);
    request_free(&job.request);
    return status;
}
