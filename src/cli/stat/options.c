#include "cli/stat/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/comma_list.h"
#include "cli/cli.h"
#include "os/launcher.h"

const char STAT_HELP[] =
    "Usage: tally stat [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "  or:  tally stat [OPTION]... {-p PID | -a | -C CPUS | -G CGROUP} [-- COMMAND...]\n"
    "\n"
    "Counts a command and its children, and passes its exit status on. With another target, the\n"
    "command only says for how long; without one, counting ends with the process or at Ctrl-C.\n"
    "\n"
    "  -e, --event LIST      events, with commas between them; tally list shows them\n"
    "                        {A,B} keeps events together if they must be multiplexed\n"
    "  -d, --detailed        add the events of caches; with -dd and -ddd, more of them\n"
    "  -M, --metric LIST     ipc, flops, cache, branch, tlb, memory, topdown or energy\n"
    "  -p, --pid PID         count a running process\n"
    "  -a, --all-cpus        count the whole machine\n"
    "  -C, --cpu CPUS        count CPUs, such as 0-3,8\n"
    "  -G, --cgroup CGROUP   count a control group\n"
    "  -I, --interval MS     print the counts of every MS milliseconds\n"
    "  -D, --delay MS        leave the first MS milliseconds out\n"
    "  -r, --repeat N        run the command N times, and print the mean and spread\n"
    "      --exact           refuse events that would have to be multiplexed\n"
    "      --passes          run the command as often as it takes to count all events exactly\n"
    "      --per-socket, --per-core, --per-thread\n"
    "                        count each of those apart\n"
    "      --pin CPUS        run the command on those CPUs only\n"
    "      --csv, --json     print for programs\n"
    "  -x SEPARATOR          print the columns of perf stat -x\n"
    "  -o, --output FILE     print to FILE (- is standard output), and not to standard error\n"
    "\n"
    "Example: tally stat -e cycles,instructions,page-faults -r 5 -- ./app\n";

enum {
    OPTION_CSV = 256,
    OPTION_JSON,
    OPTION_EXACT,
    OPTION_PASSES,
    OPTION_PIN,
    OPTION_PER_SOCKET,
    OPTION_PER_CORE,
    OPTION_PER_THREAD
};

static const struct option long_options[] = {
    { "event", required_argument, NULL, 'e' },
    { "metric", required_argument, NULL, 'M' },
    { "pid", required_argument, NULL, 'p' },
    { "all-cpus", no_argument, NULL, 'a' },
    { "cpu", required_argument, NULL, 'C' },
    { "cgroup", required_argument, NULL, 'G' },
    { "interval", required_argument, NULL, 'I' },
    { "delay", required_argument, NULL, 'D' },
    { "detailed", no_argument, NULL, 'd' },
    { "field-separator", required_argument, NULL, 'x' },
    { "repeat", required_argument, NULL, 'r' },
    { "output", required_argument, NULL, 'o' },
    { "exact", no_argument, NULL, OPTION_EXACT },
    { "passes", no_argument, NULL, OPTION_PASSES },
    { "pin", required_argument, NULL, OPTION_PIN },
    { "per-socket", no_argument, NULL, OPTION_PER_SOCKET },
    { "per-core", no_argument, NULL, OPTION_PER_CORE },
    { "per-thread", no_argument, NULL, OPTION_PER_THREAD },
    { "csv", no_argument, NULL, OPTION_CSV },
    { "json", no_argument, NULL, OPTION_JSON },
    { "help", no_argument, NULL, 'h' },
    { 0 },
};

static int set_division(struct count_request *request, enum division division)
{
    if (request->division != UNDIVIDED && request->division != division)
        return log_error("choose one of --per-socket, --per-core and --per-thread");
    request->division = division;
    return 0;
}

static int set_format(struct stat_options *options, enum stat_format format)
{
    if (options->format != FORMAT_TABLE && options->format != format)
        return log_error("choose one of --csv, --json and -x");
    options->format = format;
    return 0;
}

/* Each -d adds the next row. */
static void add_details(struct count_request *request)
{
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };

    for (size_t i = 0; i < LENGTH(levels); i++) {
        if (!request->details || !strstr(request->details, levels[i])) {
            comma_list_add(&request->details, levels[i]);
            return;
        }
    }
}

static int take_option(struct stat_options *options, int letter, char **argv)
{
    struct count_request *request = &options->job.request;
    bool is_no_delay = letter == 'D' && strcmp(optarg, "0") == 0;
    bool takes_number = letter < OPTION_CSV && strchr("pIrD", letter) && !is_no_delay;
    int number = 0;
    int status = takes_number ? take_number(&number, letter) : 0;

    switch (letter) {
    case 'e':
        comma_list_add(&request->events, optarg);
        break;
    case 'M':
        comma_list_add(&request->metrics, optarg);
        break;
    case 'p':
        if (request->set.id)
            return log_error("-p can be given only once");
        request->set.id = number;
        break;
    case 'C':
        request->set.cpus = optarg;
        request->set.target = TALLY_TARGET_CPUS;
        break;
    case 'a':
        request->set.target = TALLY_TARGET_CPUS;
        break;
    case 'G':
        request->set.cgroup = optarg;
        break;
    case 'I':
        request->interval_ns = (uint64_t)number * NS_PER_MS;
        break;
    case 'D':
        request->delay_ns = (uint64_t)number * NS_PER_MS;
        break;
    case 'd':
        add_details(request);
        break;
    case 'x':
        options->separator = strcmp(optarg, "\\t") == 0 ? "\t" : optarg;
        return *optarg ? set_format(options, FORMAT_PERF_CSV) : log_error("-x needs a separator");
    case 'r':
        options->job.runs = (unsigned)number;
        break;
    case 'o':
        options->output = optarg;
        break;
    case 'h':
        options->wants_help = true;
        break;
    case OPTION_EXACT:
        request->set.exact = true;
        break;
    case OPTION_PASSES:
        request->has_passes = request->set.exact = true;
        break;
    case OPTION_PIN:
        options->job.pinned_cpus = optarg;
        break;
    case OPTION_PER_SOCKET:
        return set_division(request, PER_SOCKET);
    case OPTION_PER_CORE:
        return set_division(request, PER_CORE);
    case OPTION_PER_THREAD:
        return set_division(request, PER_THREAD);
    case OPTION_CSV:
        return set_format(options, FORMAT_CSV);
    case OPTION_JSON:
        return set_format(options, FORMAT_JSON);
    default:
        return log_option_error(letter, argv);
    }
    return status;
}

static int settle_target(struct stat_options *options)
{
    struct count_request *request = &options->job.request;
    struct tally_set_options *set = &request->set;

    if (set->id && (set->cgroup || set->target == TALLY_TARGET_CPUS))
        return log_error("-p does not go with -a, -C or -G");
    if (set->id) {
        set->target = TALLY_TARGET_PROCESS;
        set->inherit = true;
    } else if (set->cgroup) {
        set->target = TALLY_TARGET_CGROUP;
    }
    if (!options->job.command && set->target == TALLY_TARGET_COMMANDS)
        return log_error("name a command to count, as in: tally stat -- ls");
    return 0;
}

static int check_combination(const struct stat_options *options)
{
    const struct count_request *request = &options->job.request;
    const char *repeats = request->has_passes ? "--passes" : options->job.runs > 1 ? "-r" : NULL;

    if (repeats && !options->job.command)
        return log_error("%s needs a command to repeat", repeats);
    if (repeats && request->interval_ns)
        return log_error("%s does not go with -I", repeats);
    if (options->job.pinned_cpus && !options->job.command)
        return log_error("--pin needs a command to pin");
    if (request->division == PER_THREAD && request->set.target >= TALLY_TARGET_CPUS)
        return log_error("--per-thread does not go with -a, -C or -G; --per-core does");
    if (request_follows_threads(request) && (repeats || request->interval_ns || request->delay_ns))
        return log_error("--per-thread does not go with %s: a command's threads come and go",
                         repeats ? repeats : "-I or -D");
    return 0;
}

int stat_parse_options(struct stat_options *options, int argc, char **argv)
{
    struct count_request *request = &options->job.request;
    struct launch launch = launch_find();

    *options = (struct stat_options){
        .job.request.set = { .size = sizeof request->set,
                             .target = TALLY_TARGET_COMMANDS,
                             .domain = TALLY_DOMAIN_PERMITTED,
                             .partial = true },
        .job.runs = 1,
        .job.rank = launch_has_peers(&launch) ? launch.rank : -1,
    };
    for (int letter; (letter = getopt_long(argc, argv, "+:e:M:p:aC:G:I:D:dx:r:o:h", long_options,
                                           NULL)) >= 0;) {
        int status = take_option(options, letter, argv);

        if (status != 0)
            return status;
    }
    options->job.command = optind < argc ? argv + optind : NULL;
    options->job.needs_stdout = options->output && strcmp(options->output, "-") == 0;
    request->is_quiet = options->format != FORMAT_TABLE && !options->output;
    if (options->wants_help)
        return 0;

    int status = settle_target(options);
    if (status == 0)
        status = check_combination(options);
    return status ? status : groups_take(&request->groups, &request->events);
}
