/* Sorts a set's CUDA events by device, and refuses those that do not fit one pass. */
#pragma once

#include "sources/source.h"

int cuda_open_meters(struct plan *plan);
