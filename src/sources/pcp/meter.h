/* Reads a set's metrics from pmcd, all in one request. */
#pragma once

#include "sources/source.h"

int pcp_open_meters(struct plan *plan);
