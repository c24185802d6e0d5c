/* Runs one job on several threads. */
#pragma once

#include <stddef.h>

/* How many CPUs this process may run on. */
size_t usable_cpu_count(void);

/* Runs `work` in the caller and in up to `size - 1` more threads, and waits for them all. */
void thread_pool_run(size_t size, void *(*work)(void *), void *job);

/* Calls `work` once for each index below `count`, on up to `size` threads. */
void thread_pool_for_each(size_t size, size_t count, void (*work)(void *job, size_t index),
                          void *job);
