#include "base/locks.h"

#include <pthread.h>

/* A cache line each, so that threads with different locks do not slow each other. */
static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCK_COUNT] = { [0 ... LOCK_COUNT - 1] = { PTHREAD_MUTEX_INITIALIZER } };

void lock(enum lock_id id)
{
    pthread_mutex_lock(&locks[id].mutex);
}

void unlock(enum lock_id id)
{
    pthread_mutex_unlock(&locks[id].mutex);
}

static void lock_all(void)
{
    for (int id = 0; id < LOCK_COUNT; id++)
        lock(id);
}

static void unlock_all(void)
{
    for (int id = 0; id < LOCK_COUNT; id++)
        unlock(id);
}

AT_LOAD_LOCKS static void guard_forks(void)
{
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
