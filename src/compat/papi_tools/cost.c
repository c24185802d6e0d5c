/* papi_cost: what each counting call costs. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compat/papi_tools/timing.h"
#include "compat/papi_tools/tools.h"

enum {
    DEVIATIONS_SHOWN = 10,
    BAR_LENGTH_MAX = 100
};

static const char HELP[] =
    "[OPTION]...\n"
    "Measures PAPI's counting calls, in cycles.\n"
    "\n"
    "  -t N   time each call N times (1,000,000)\n"
    "  -p     add percentiles\n"
    "  -s     add how many calls took 0 to 10 deviations more than the mean\n"
    "  -d     add a histogram\n"
    "  -b N   give it N bins (100)\n";

static const struct {
    enum timed_call call;
    const char *test;
    const char *subject;
} tests[] = {
    { TIME_NOTHING, "loop latency", "loop latency" },
    { TIME_START_STOP, "start/stop", "PAPI_start/stop (2 counters)" },
    { TIME_READ, "read", "PAPI_read (2 counters)" },
    { TIME_READ_TS, "read with timestamp", "PAPI_read_ts (2 counters)" },
    { TIME_ACCUM, "accum", "PAPI_accum (2 counters)" },
    { TIME_RESET, "reset", "PAPI_reset (2 counters)" },
};

static struct {
    int iterations;
    int bins;
    bool percentiles, deviations, histogram;
} options = { 1000000, 100 };

static void parse(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (TOOL_IS(argv[i], "-t"))
            options.iterations = tool_number(argv, &i, 1);
        else if (TOOL_IS(argv[i], "-b"))
            options.bins = tool_number(argv, &i, 1);
        else if (TOOL_IS(argv[i], "-p"))
            options.percentiles = true;
        else if (TOOL_IS(argv[i], "-s"))
            options.deviations = true;
        else if (TOOL_IS(argv[i], "-d"))
            options.histogram = true;
        else if (!TOOL_IS(argv[i], "TESTS_QUIET"))
            tool_refuse(argv[i]);
    }
}

static size_t count_between(const struct timing *timing, double low, double high)
{
    size_t count = 0;

    for (size_t i = 0; i < timing->count; i++)
        count += (double)timing->samples[i] >= low && (double)timing->samples[i] < high;
    return count;
}

static void print_deviations(const struct timing *timing)
{
    puts("\n              --------# Standard Deviations Above the Mean--------\n"
         "0-------1-------2-------3-------4-------5-------6-------7-------8-------9-----10");
    for (int i = 0; i < DEVIATIONS_SHOWN; i++)
        printf("  %zu\t", count_between(timing, timing->mean + i * timing->deviation,
                                        timing->mean + (i + 1) * timing->deviation));
    puts("\n");
}

static void print_histogram(const struct timing *timing)
{
    long long lowest = timing->samples[0];
    double width = (double)(timing_percentile(timing, 100) - lowest + 1) / options.bins;

    puts("\nCost distribution profile\n");
    for (int bin = 0; bin < options.bins; bin++) {
        double low = (double)lowest + bin * width;
        size_t count = count_between(timing, low, low + width);

        printf("%8lld:", (long long)low);
        for (size_t i = 0; i < MIN(count, BAR_LENGTH_MAX); i++)
            putchar('*');
        printf(count > BAR_LENGTH_MAX ? " %zu counts\n" : "\n", count);
    }
}

static void run_test(struct timing *timing, enum timed_call call, int set, const char *subject)
{
    static const size_t percents[] = { 25, 50, 75, 99 };

    timing_measure(timing, call, set);
    printf("\nTotal cost for %s over %zu iterations\n", subject, timing->count);
    printf("min cycles   : %lld\nmax cycles   : %lld\nmean cycles  : %f\nstd deviation: %f\n",
           timing->samples[0], timing_percentile(timing, 100), timing->mean, timing->deviation);
    for (size_t i = 0; i < LENGTH(percents) && options.percentiles; i++)
        printf("%zu%% cycles   : %lld\n", percents[i], timing_percentile(timing, percents[i]));
    if (options.deviations)
        print_deviations(timing);
    if (options.histogram)
        print_histogram(timing);
}

static void test_derived(struct timing *timing, bool is_postfix)
{
    static struct walk walk;

    for (walk = (struct walk){ PAPI_PRESET_MASK }; tool_next_event(&walk);) {
        if (!tool_is_derived(&walk.info) || (walk.info.postfix[0] != '\0') != is_postfix)
            continue;
        printf("\nPerforming DERIVED_%s PAPI_read(%u counters)  test (%s)...",
               is_postfix ? "POSTFIX" : "[ADD|SUB]", walk.info.count, walk.info.symbol);
        run_test(timing, TIME_READ, tool_set_of((char *[]){ walk.info.symbol }, 1),
                 is_postfix ? "PAPI_read (1 derived_postfix counter)"
                            : "PAPI_read (1 derived_[add|sub] counter)");
        return;
    }
}

int main(int argc, char **argv)
{
    char *hardware[] = { "PAPI_TOT_CYC", "PAPI_TOT_INS" };
    char *software[] = { "perf::TASK-CLOCK", "perf::PAGE-FAULTS" };

    tool_begin(argc, argv, HELP);
    parse(argc, argv);

    char **events = PAPI_query_event(PAPI_TOT_INS) == PAPI_OK ? hardware : software;
    int set = tool_set_of(events, 2);
    struct timing timing = { tool_allocate((size_t)options.iterations, sizeof(long long)),
                             (size_t)options.iterations };

    printf("The cost of PAPI's calls, for %s and %s.\n", events[0], events[1]);
    for (size_t i = 0; i < LENGTH(tests); i++) {
        printf("\nPerforming %s test...\n", tests[i].test);
        run_test(&timing, tests[i].call, set, tests[i].subject);
    }
    test_derived(&timing, true);
    test_derived(&timing, false);
    free(timing.samples);
    return tool_end();
}
