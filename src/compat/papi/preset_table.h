/* What PAPI's interface says of each preset, whatever the CPU. */
#pragma once

#include <stdbool.h>

#include <papi.h>

struct preset_row {
    const char *name;
    const char *topics;
    const char *title;
    const char *description;

    /* A preset of the component cuda is the sum of these. The CPU's have none. */
    const char *metrics[3];
    const char *note;
};

enum {
    FIRST_CUDA_PRESET = PAPI_PRESET_MASK | PAPI_MAX_PRESET_EVENTS
};

static inline bool preset_is_of_cuda(const struct preset_row *row)
{
    return row && row->metrics[0];
}

/* NULL if the code is no preset's. */
const struct preset_row *preset_row_of(int code);
bool preset_code_of(int *code, const char *name);

/* PAPI_PRESET_BIT_* */
unsigned preset_topic_bits(const struct preset_row *row);
