/* Tasks' lengths against the sizes of their data, with the command line of StarPU's tool. */
#include <stdlib.h>

#include "base/command/log.h"
#include "compat/starpu_tools/data_trace.h"
#include "compat/starpu_tools/starpu_tool.h"

static void print_help(void)
{
    fputs(
        "Usage: starpu_fxt_data_trace [-d DIR] FILE [CODELET]...\n"
        "\n"
        "Writes a file for each codelet, with its tasks' lengths, data sizes and workers, and the\n"
        "gnuplot script data_trace.gp. That plots the codelets that are named, or else all.\n"
        "\n"
        "  -d DIR            write there, and not into the current folder\n"
        "  -h, --help\n"
        "  -v, --version\n",
        stderr);
}

int main(int argc, char **argv)
{
    const char *folder = ".";
    char **operands = argv + 1;
    size_t count = 0;

    reserve_standard_descriptors();
    for (int i = 1; i < argc; i++) {
        /* StarPU's tool fails after these two. */
        if (starpu_tool_asks_help(argv[i])) {
            print_help();
            return EXIT_FAILURE;
        }
        if (starpu_tool_asks_version(argv[i])) {
            starpu_tool_print_version(stderr, "starpu_fxt_data_trace");
            return EXIT_FAILURE;
        }
        if (strcmp(argv[i], "-d") != 0)
            operands[count++] = argv[i];
        else if (i + 1 == argc || !*argv[i + 1])
            return log_error("-d needs a value");
        else
            folder = argv[++i];
    }
    if (count == 0) {
        log_error("no input: name the trace");
        print_help();
        return EXIT_NO_INPUT;
    }

    struct data_trace_request request = { operands[0], folder, operands + 1, count - 1 };
    enum load_result result = data_trace_write(&request);
    if (result != NOT_LOADED)
        printf("Wrote the gnuplot script %s/" DATA_TRACE_SCRIPT "\n", folder);
    return exit_status_of(result);
}
