/* PAPI's view of the source cuda: its names, presets and errors. */
#pragma once

#include <tally/tally.h>

#include "compat/papi/preset_table.h"

#define CUDA_DEVICE_DESCRIPTION "CUDA's number for the GPU"

/* Visits each metric without its statistic, and then its masks :stat= and :device= as variants.
 * Returns as tally_source_list() does. */
int cuda_component_list(tally_event_visitor *visit, void *context);

/* The rest return PAPI_OK, or an error with its sentence. */

/* PAPI_EMULPASS if the event, or one of its terms, needs several passes by itself. */
int cuda_component_check_passes(const struct tally_event *event);

/* `qualifiers` is "", or for example ":device=1". */
int cuda_component_derive_preset(const struct tally_event **event, const struct preset_row *preset,
                                 const char *qualifiers);

/* Replaces a metric that Tally counts in millionths by an event that has PAPI's value of it. */
int cuda_component_make_whole(const struct tally_event **event);

bool cuda_component_has_chip(const char *chip);
