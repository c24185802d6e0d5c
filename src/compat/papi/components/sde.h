/* Counters that libraries export through libsde. The native API counts those that are whole
 * numbers; PAPI's values may also be doubles and pointers, so they are taken from libsde here. */
#pragma once

#include "compat/papi/components/component.h"

extern const struct component sde_component;
