/* papi_command_line: counts the named events over a little work. */
#include <stdlib.h>
#include <string.h>

#include "compat/papi_tools/tools.h"

enum {
    WORK_BYTES = 16 << 20,
    WORK_PASSES = 4
};

static const char HELP[] =
    "[-u | -x] EVENT...\n"
    "Counts the events over a fixed piece of work, to show that they do count.\n"
    "\n"
    "  -u   print the counts unsigned\n"
    "  -x   print them in hexadecimal\n";

/* Something for most events: page faults, cache misses, branches and arithmetic. */
static void work(void)
{
    size_t count = WORK_BYTES / sizeof(double);
    volatile double *numbers = tool_allocate(count, sizeof(double));

    for (int pass = 0; pass < WORK_PASSES; pass++)
        for (size_t i = 0; i < count; i++)
            numbers[i * 4099 % count] += (i ^ i >> 3) & 1 ? 0.5 * numbers[i] : 1.0;
    free((void *)numbers);
}

static void print_value(int code, long long value, char style)
{
    static PAPI_event_info_t info;
    double real;

    tool_check(PAPI_get_event_info(code, &info), "PAPI_get_event_info");
    memcpy(&real, &value, sizeof real);
    printf("%s : \t", info.symbol);
    if (style == 'x')
        printf("%#llX\n", value);
    else if (style == 'u')
        printf("%llu(u) %s\n", value, info.units);
    else if (info.data_type == PAPI_DATATYPE_FP64)
        printf("%2.2f(f) %s\n", real, info.units);
    else
        printf("%lld %s\n", value, info.units);
}

int main(int argc, char **argv)
{
    tool_begin(argc, argv, HELP);

    int set = tool_set_of(NULL, 0);
    int *codes = tool_allocate((size_t)argc, sizeof *codes);
    long long *values = tool_allocate((size_t)argc, sizeof *values);
    char style = 'd';

    puts("\nEach event is added, and then counted over a little work.\n");
    for (int i = 1; i < argc; i++) {
        int result;

        if (TOOL_IS(argv[i], "-u", "-x"))
            style = argv[i][1];
        else if ((result = PAPI_add_named_event(set, argv[i])) == PAPI_OK)
            printf("Successfully added: %s\n", argv[i]);
        else
            printf("Failed adding: %s\nbecause: %s\n", argv[i], PAPI_strerror(result));
    }

    int count = argc;
    PAPI_list_events(set, codes, &count);
    if (count > 0) {
        tool_check(PAPI_start(set), "PAPI_start");
        work();
        tool_check(PAPI_stop(set, values), "PAPI_stop");
    }
    putchar('\n');
    for (int i = 0; i < count; i++)
        print_value(codes[i], values[i], style);
    puts(count ? "\n----------------------------------" : "No event was added; see --help.");
    free(codes);
    free(values);
    return tool_end() || count == 0;
}
