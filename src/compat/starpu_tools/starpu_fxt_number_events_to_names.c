/* Prints number_events.data with the events' names in place of their codes. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/command/log.h"
#include "base/text/text.h"
#include "compat/starpu_tools/starpu_tool.h"

#define SPACES " \t"

static const struct {
    const char *code;
    const char *name;
} events[] = {
#define ROW(...) { __VA_ARGS__ },
#include "starpu-events.inc"
#undef ROW
};

static void print_help(void)
{
    fputs("Usage: starpu_fxt_number_events_to_names FILE\n"
          "\n"
          "Prints the number_events.data of starpu_fxt_tool -number-events with the events' names\n"
          "in place of their codes, and their total.\n"
          "\n"
          "  -h, --help\n"
          "  -v, --version\n",
          stdout);
}

/* NULL if StarPU has no such event. */
static const char *name_of(uint64_t code)
{
    for (size_t i = 0; i < LENGTH(events); i++)
        if (strtoull(events[i].code, NULL, 16) == code)
            return events[i].name;
    return NULL;
}

/* False unless the line is a code and a count. */
static bool print_line(char *line, uint64_t *total)
{
    const char *code_text = strsep(&line, SPACES);
    uint64_t code;
    uint64_t count;

    if (!line || !text_after(code_text, "0x") || !text_to_u64(code_text, &code) ||
        !text_to_u64(text_trim(line), &count))
        return false;

    const char *name = name_of(code);
    printf("%12" PRIu64 "    %s\n", count, name ? name : code_text);
    *total += count;
    return true;
}

static int print_file(FILE *file, const char *path)
{
    char *line = NULL;
    size_t size = 0;
    uint64_t total = 0;
    int status = 0;

    for (size_t number = 1; status == 0 && getline(&line, &size, file) > 0; number++) {
        char *text = text_trim(line);

        if (*text && *text != '#' && !print_line(text, &total))
            status =
                log_error("%s:%zu: this is not a code and a count; give the number_events.data "
                          "of starpu_fxt_tool -number-events",
                          path, number);
    }
    if (status == 0 && ferror(file))
        status = log_error("cannot read %s: %s", path, strerror(errno));
    if (status == 0)
        printf("       TOTAL:   %" PRIu64 "\n", total);
    free(line);
    return status;
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* StarPU's script fails after its help. */
    if (argc != 2 || starpu_tool_asks_help(argv[1])) {
        print_help();
        return EXIT_FAILURE;
    }
    if (starpu_tool_asks_version(argv[1])) {
        starpu_tool_print_version(stdout, "starpu_fxt_number_events_to_names");
        return 0;
    }

    FILE *file = fopen(argv[1], "re");
    if (!file)
        return log_error("cannot read %s: %s", argv[1], strerror(errno));

    int status = print_file(file, argv[1]);
    fclose(file);
    if (fflush(stdout) != 0 || ferror(stdout))
        return log_error("cannot write the names: %s", strerror(errno));
    return status;
}
