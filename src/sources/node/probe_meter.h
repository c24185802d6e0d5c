/* Reads one probe. A probe that cannot be read spoils no other. */
#pragma once

#include "sources/meter.h"
#include "sources/node/probe.h"

/* Puts a meter in front of `meters`. */
int probe_meter_open(struct meter **meters, const struct probe *probe, uint16_t term);
