/* PAPI's view of the source pcp. A floating-point metric gives the bits of a double. */
#pragma once

#include "compat/papi/components/component.h"

extern const struct component pcp_component;
