/* What the replacements of StarPU's small tools have in common. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "trace/convert/options.h"

/* StarPU's tools end with this when they are given no input. */
enum {
    EXIT_NO_INPUT = 77
};

bool starpu_tool_asks_help(const char *word);
bool starpu_tool_asks_version(const char *word);
void starpu_tool_print_version(FILE *out, const char *program);
