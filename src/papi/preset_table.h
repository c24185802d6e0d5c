/* What PAPI's interface says of each preset, whatever the CPU. */
#pragma once

#include <stdbool.h>

struct preset_row {
    const char *name;
    const char *topics;
    const char *title;
    const char *description;
};

/* NULL if the code is no preset's. */
const struct preset_row *preset_row_of(int code);
bool preset_code_of(int *code, const char *name);

/* PAPI_PRESET_BIT_* */
unsigned preset_topic_bits(const struct preset_row *row);
