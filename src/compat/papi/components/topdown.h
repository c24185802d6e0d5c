/* The top-down metrics under PAPI's names. Their values are doubles, in percent. */
#pragma once

#include "compat/papi/components/component.h"

extern const struct component topdown_component;
