/* papi_multiplex_cost: what the counting calls cost as a multiplexed set grows. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compat/papi_tools/timing.h"
#include "compat/papi_tools/tools.h"

static const char HELP[] =
    "[OPTION]...\n"
    "Measures PAPI's calls on multiplexed sets, in cycles, into five papi_*.dat files here.\n"
    "The kernel does all multiplexing, so its columns and the software ones measure the same.\n"
    "\n"
    "  -m N   the smallest set (1)\n"
    "  -x N   the largest set (10)\n"
    "  -t N   time each call N times (100,000)\n"
    "  -k     leave the kernel's columns out\n"
    "  -s     leave the software columns out\n";

static const struct {
    enum timed_call call;
    const char *file;
    const char *subject;
} tests[] = {
    { TIME_START_STOP, "papi_startstop.dat", "PAPI_start/stop()" },
    { TIME_READ, "papi_read.dat", "PAPI_read()" },
    { TIME_READ_TS, "papi_read_ts.dat", "PAPI_read_ts()" },
    { TIME_ACCUM, "papi_accum.dat", "PAPI_accum()" },
    { TIME_RESET, "papi_reset.dat", "PAPI_reset()" },
};

static struct {
    int smallest, largest, iterations;
    bool skips[2];
} options = { 1, 10, 100000 };

static void parse(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (TOOL_IS(argv[i], "-m"))
            options.smallest = tool_number(argv, &i, 1);
        else if (TOOL_IS(argv[i], "-x"))
            options.largest = tool_number(argv, &i, 1);
        else if (TOOL_IS(argv[i], "-t"))
            options.iterations = tool_number(argv, &i, 1);
        else if (TOOL_IS(argv[i], "-k", "-s"))
            options.skips[argv[i][1] == 's'] = true;
        else
            tool_refuse(argv[i]);
    }
}

/* Presets first, as they are the CPU's own events. */
static bool add_another(int set, struct walk *walk)
{
    while (tool_next_event(walk))
        if (PAPI_add_event(set, walk->code) == PAPI_OK)
            return true;
    if (IS_NATIVE(walk->code))
        return false;
    *walk = (struct walk){ PAPI_NATIVE_MASK };
    return add_another(set, walk);
}

static void write_row(FILE *file, struct timing *timing, enum timed_call call, int set)
{
    fprintf(file, "%20d", PAPI_num_events(set));
    for (size_t half = 0; half < LENGTH(options.skips); half++) {
        if (options.skips[half]) {
            fputs("\t       NaN\t       NaN\t       NaN\t       NaN", file);
            continue;
        }
        timing_measure(timing, call, set);
        fprintf(file, "\t%10lld\t%10lld\t%10f\t%10f", timing->samples[0],
                timing_percentile(timing, 100), timing->mean, timing->deviation);
    }
    fputc('\n', file);
}

static void write_file(size_t test, struct timing *timing)
{
    static struct walk walk;
    FILE *file = fopen(tests[test].file, "w");
    int set = tool_set_of(NULL, 0);

    tool_check(PAPI_assign_eventset_component(set, 0), "PAPI_assign_eventset_component");
    tool_check(PAPI_set_multiplex(set), "PAPI_set_multiplex");
    if (file)
        fprintf(file,
                "###Multiplexed %s\n#number of events\tmin cycles\tmax cycles\tmean cycles\t"
                "std deviation\tsw min cycles\tsw max cycles\tsw avg cycles\tsw std dev\n",
                tests[test].subject);
    walk = (struct walk){ PAPI_PRESET_MASK };
    while (file && PAPI_num_events(set) < options.largest && add_another(set, &walk))
        if (PAPI_num_events(set) >= options.smallest)
            write_row(file, timing, tests[test].call, set);
    if (!file || ferror(file) | fclose(file)) {
        fprintf(stderr, "papi_multiplex_cost: %s: %s\n", tests[test].file, strerror(errno));
        exit(1);
    }
    printf("%s: sets of up to %d events\n", tests[test].file, PAPI_num_events(set));
    PAPI_cleanup_eventset(set);
}

int main(int argc, char **argv)
{
    tool_begin(argc, argv, HELP);
    parse(argc, argv);

    struct timing timing = { tool_allocate((size_t)options.iterations, sizeof(long long)),
                             (size_t)options.iterations };
    for (size_t test = 0; test < LENGTH(tests); test++)
        write_file(test, &timing);
    free(timing.samples);
    return tool_end();
}
