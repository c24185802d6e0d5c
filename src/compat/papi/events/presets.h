/* What PAPI's interface says of each preset, whatever the CPU. */
#pragma once

#include "compat/papi/components/table.h"

/* Consecutive codes. */
struct preset_range {
    int first;
    int count;
};

struct preset_range presets_of_component(int component);

/* For a preset's code. */
int preset_component(int code);

/* Whether it is of another component than the CPU. `row` may be NULL. */
static inline bool preset_is_of_component(const struct preset_row *row)
{
    return row && row->metrics[0];
}

/* NULL if the code is no preset's. */
const struct preset_row *preset_row_of(int code);
bool preset_code_of(int *code, const char *name);

/* PAPI_PRESET_BIT_* */
unsigned preset_topic_bits(const struct preset_row *row);
