/* Counters that libraries export through libsde, where they are whole numbers. */
#pragma once

#include "sources/source.h"

extern const struct source sde_source;
