/* A library's locks. fork() waits for all of them, so a child finds what they guard in one piece.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* A cache line each, so that threads with different locks do not slow each other. */
struct table_lock {
    _Alignas(64) pthread_mutex_t mutex;
};

/* Signals are deferred while a lock is held. */
void lock_table_take(struct table_lock *lock);
void lock_table_release(struct table_lock *lock);

/* For pthread_atfork(). */
void lock_table_before_fork(struct table_lock *locks, size_t count);
void lock_table_after_fork(struct table_lock *locks, size_t count, bool in_child);
