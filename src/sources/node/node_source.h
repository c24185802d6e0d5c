/* Energy, sensors, networks and the like: numbers of the whole node, named FAMILY:::NAME. */
#pragma once

#include "sources/source.h"

extern const struct source node_source;
