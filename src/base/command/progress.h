/* A line on the terminal that shows how far a long run has come. Any thread may call these. */
#pragma once

#include <stdint.h>

/* Nothing is shown unless stderr is a terminal, nor in a run's first second. */
void progress_begin(const char *phase, uint64_t total);
void progress_advance(uint64_t amount);
void progress_end(void);
