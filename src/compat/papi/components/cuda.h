/* PAPI's view of the source cuda: its names, presets and errors. */
#pragma once

#include "compat/papi/components/component.h"

extern const struct component cuda_component;
