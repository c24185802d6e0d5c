/* Threads that share a job. */
#pragma once

#include <stddef.h>

/* How many CPUs this process may run on. */
size_t crew_cpu_count(void);

/* Runs `work` in the caller and in up to `size - 1` more threads, and waits for them all. */
void crew_run(size_t size, void *(*work)(void *), void *job);
