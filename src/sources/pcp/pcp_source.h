/* The metrics of Performance Co-Pilot, named pcp:::METRIC or pcp:::METRIC:INSTANCE. Nothing of it
 * is looked for until one is named, or the source is listed by name. */
#pragma once

#include "sources/source.h"

extern const struct source pcp_source;
