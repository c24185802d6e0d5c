/* A trace's totals, with the command line of StarPU's tool. */
#include "base/command/log.h"
#include "compat/starpu_tools/starpu_tool.h"
#include "compat/starpu_tools/stats.h"

static void print_help(void)
{
    fputs("Usage: starpu_fxt_stats -i FILE [-o FILE]\n"
          "\n"
          "Prints a trace's first and last time, the data copied between its memory nodes, and\n"
          "how many tasks were scheduled and stolen.\n"
          "\n"
          "  -i FILE           the trace\n"
          "  -o FILE           write there, and not to standard output\n"
          "  -h, --help\n"
          "  -v, --version\n",
          stderr);
}

int main(int argc, char **argv)
{
    char *input = NULL;
    char *output = NULL;

    reserve_standard_descriptors();
    for (int i = 1; i < argc; i++) {
        bool is_input = strcmp(argv[i], "-i") == 0;

        if (starpu_tool_asks_help(argv[i])) {
            print_help();
            return 0;
        }
        if (starpu_tool_asks_version(argv[i])) {
            starpu_tool_print_version(stderr, "starpu_fxt_stats");
            return 0;
        }
        if (!is_input && strcmp(argv[i], "-o") != 0)
            log_warning("%.100s is ignored; the options are -i FILE and -o FILE", argv[i]);
        else if (i + 1 == argc || !*argv[i + 1])
            return log_error("%s needs a value", argv[i]);
        else if (is_input)
            input = argv[++i];
        else
            output = argv[++i];
    }
    if (!input) {
        log_error("no input: name the trace after -i");
        print_help();
        return EXIT_NO_INPUT;
    }
    return exit_status_of(stats_write(input, output ? output : "/dev/stdout"));
}
