#include "compat/starpu_tools/starpu_tool.h"

bool starpu_tool_asks_help(const char *word)
{
    return strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0;
}

bool starpu_tool_asks_version(const char *word)
{
    return strcmp(word, "-v") == 0 || strcmp(word, "--version") == 0;
}

/* Scripts take the last word for the version of StarPU. */
void starpu_tool_print_version(FILE *out, const char *program)
{
    fprintf(out, "%s (Tally " TALLY_VERSION ", for StarPU) 1.4.12\n", program);
}
