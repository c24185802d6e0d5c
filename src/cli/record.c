/* The command line of `tally record`. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/comma_list.h"
#include "base/text/text.h"
#include "cli/cli.h"
#include "run/gpu/curves.h"
#include "run/record/record.h"

static const char HELP[] =
    "Usage: tally record [OPTION]... -o DIR [--] COMMAND [ARGUMENT]...\n"
    "  or:  tally record [OPTION]... -o DIR -p PID\n"
    "\n"
    "Samples the call stacks of any program, on and off the CPU, and its counters, energy and\n"
    "GPUs. It sees the calls of MPI and OpenMP, keeps every region that the program marks, and\n"
    "passes its exit status on. Under mpirun or srun, each rank writes its own file.\n"
    "\n"
    "  -o, --output DIR      the folder for the recording, which must not hold one yet;\n"
    "                        %j is the job, %s its step, %A and %a an array's, %N the host\n"
    "  -p, --pid PID         attach to a running process, until it ends or Ctrl-C\n"
    "  -F, --frequency HZ    stacks in a second of each thread's running: 97, or 0 for none\n"
    "      --sample EVENT    sample stacks on this event too, such as page-faults\n"
    "  -c, --count N         at every Nth of those events\n"
    "      --debug-dir DIR   look for separate debug files here too\n"
    "      --debuginfod      download debug files from the servers in DEBUGINFOD_URLS\n"
    "      --no-mpi          do not record the calls of MPI\n"
    "      --no-openmp       nor OpenMP's parallel regions and waits\n"
    "      --no-kokkos       nor Kokkos's kernels and regions\n"
    "      --no-cuda         nor GPUs' kernels and copies\n"
    "      --no-nvtx         nor NVTX's ranges\n"
    "      --no-starpu       nor StarPU's tasks\n"
    "      --max-size MB     past that size of a rank's file, keep only the totals of those\n"
    "  -e, --event LIST      events to count, with commas between them; tally list shows them\n"
    "  -M, --metric LIST     ipc, flops, cache, branch, tlb, memory, topdown or energy;\n"
    "                        gpu adds curves of each GPU's activity and bandwidth, every ms\n"
    "  -I, --interval MS     read the counters every MS milliseconds; mostly 100 by default\n"
    "  -r, --repeat N        record N runs, in DIR/1 to DIR/N, so that tally diff knows their "
    "noise\n"
    "\n"
    "Example: tally record -o run1 -- ./app; tally report run1\n";

enum {
    OPTION_SAMPLE = 256,
    OPTION_DEBUG_DIR,
    OPTION_DEBUGINFOD,
    OPTION_MAX_SIZE,
    OPTION_NO_ADAPTER /* plus its number */
};

static int take_rate(struct profiler_options *stacks)
{
    uint64_t rate;

    if (!text_to_u64(optarg, &rate) || rate > PROFILER_RATE_MAX)
        return log_error("-F takes a whole number from 0 to %d, not '%.100s'", PROFILER_RATE_MAX,
                         optarg);
    stacks->rate = (unsigned)rate;
    return GO_ON;
}

static int take_size_limit(struct record_job *job)
{
    const uint64_t megabyte = 1000000;
    uint64_t count;

    if (!text_to_u64(optarg, &count) || count == 0 || count > UINT64_MAX / megabyte)
        return log_error("--max-size takes a whole number of megabytes, not '%.100s'", optarg);
    job->size_limit = count * megabyte;
    return GO_ON;
}

/* libdw would take a relative folder as one beside each program. */
static int take_debug_folder(struct profiler_options *stacks)
{
    static char path[PATH_MAX];

    if (!realpath(optarg, path))
        return log_error("--debug-dir %.200s: %s", optarg, strerror(errno));
    stacks->debug_folder = path;
    return GO_ON;
}

static int take_option(struct record_job *job, int letter, char **argv)
{
    bool takes_number = letter == 'I' || letter == 'r' || letter == 'p' || letter == 'c';
    int number = 0;

    if (takes_number && take_number(&number, letter) != 0)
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
        job->has_fixed_interval = true;
        break;
    case 'r':
        job->runs = (unsigned)number;
        break;
    case 'o':
        job->folder = optarg;
        break;
    case 'p':
        if (job->request.set.id)
            return log_error("-p can be given only once");
        job->request.set.id = number;
        job->request.set.target = TALLY_TARGET_PROCESS;
        break;
    case 'F':
        return take_rate(&job->stacks);
    case OPTION_SAMPLE:
        if (job->stacks.event)
            return log_error("--sample can be given only once");
        job->stacks.event = optarg;
        break;
    case 'c':
        job->stacks.event_period = (uint64_t)number;
        break;
    case OPTION_DEBUG_DIR:
        return take_debug_folder(&job->stacks);
    case OPTION_DEBUGINFOD:
        job->stacks.may_download = true;
        break;
    case OPTION_MAX_SIZE:
        return take_size_limit(job);
    case 'h':
        return print_help(HELP);
    default:
        if (letter < OPTION_NO_ADAPTER)
            return log_option_error(letter, argv);
        job->adapters &= ~ADAPTER_BIT(letter - OPTION_NO_ADAPTER);
    }
    return GO_ON;
}

static int check_options(const struct record_job *job)
{
    bool attaches = job->request.set.id != 0;

    if (!job->folder || !*job->folder || *job->folder == '-')
        return log_error("name a folder for the recording, as in: tally record -o run1 -- ./app");
    if (!job->command && !attaches)
        return log_error("name a command to record, as in: tally record -o run1 -- ./app");
    if (attaches && (job->command || job->runs))
        return log_error(
            "-p records a process that runs already, so it takes no command and no -r");
    if (job->stacks.event && job->stacks.rate == 0)
        return log_error("-F 0 turns all stacks off, so it does not go with --sample");
    if (job->stacks.event_period && !job->stacks.event)
        return log_error("-c needs an event, as in: --sample page-faults -c 100");
    return GO_ON;
}

#define ADAPTER_OPTION(name) { "no-" #name, no_argument, NULL, OPTION_NO_ADAPTER + ADAPTER_##name },

static int take_options(struct record_job *job, int argc, char **argv)
{
    static const struct option long_options[] = {
        { "event", required_argument, NULL, 'e' },
        { "metric", required_argument, NULL, 'M' },
        { "interval", required_argument, NULL, 'I' },
        { "repeat", required_argument, NULL, 'r' },
        { "output", required_argument, NULL, 'o' },
        { "pid", required_argument, NULL, 'p' },
        { "frequency", required_argument, NULL, 'F' },
        { "sample", required_argument, NULL, OPTION_SAMPLE },
        { "count", required_argument, NULL, 'c' },
        { "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
        { "debuginfod", no_argument, NULL, OPTION_DEBUGINFOD },
        { "max-size", required_argument, NULL, OPTION_MAX_SIZE },
        { "help", no_argument, NULL, 'h' },
        ADAPTER_NAMES(ADAPTER_OPTION){ 0 },
    };

    for (int letter;
         (letter = getopt_long(argc, argv, "+:e:M:I:r:o:p:F:c:h", long_options, NULL)) >= 0;) {
        int status = take_option(job, letter, argv);

        if (status != GO_ON)
            return status;
    }
    job->has_gpu_curves = gpu_curves_take_metric(&job->request.metrics);
    job->command = optind < argc ? argv + optind : NULL;
    if (!job->command)
        job->adapters = 0;
    return check_options(job);
}

int record_main(int argc, char **argv)
{
    struct record_job job = {
        .request.set = { sizeof job.request.set, TALLY_TARGET_COMMANDS, .partial = true },
        .request.interval_ns = 100 * NS_PER_MS,
        .stacks.rate = PROFILER_USUAL_RATE,
        .adapters = ALL_ADAPTERS,
    };
    int status = take_options(&job, argc, argv);

    if (status == GO_ON)
        status = record_run(&job);
    request_free(&job.request);
    return status;
}
