#include "base/guest/lock_table.h"

#include "base/guest/guest.h"

/* NVIDIA's libraries fork as they start, to load the kernel's module, and some calls get there with
 * a lock held. Such a fork must not wait for that, and its child only executes a program. */
static _Thread_local unsigned held_count;

void lock_table_take(struct table_lock *lock)
{
    tally_overhead_begin();
    pthread_mutex_lock(&lock->mutex);
    held_count++;
}

void lock_table_release(struct table_lock *lock)
{
    held_count--;
    pthread_mutex_unlock(&lock->mutex);
    tally_overhead_end();
}

void lock_table_before_fork(struct table_lock *locks, size_t count)
{
    signals_defer();
    for (size_t i = 0; i < count && held_count == 0; i++)
        pthread_mutex_lock(&locks[i].mutex);
}

void lock_table_after_fork(struct table_lock *locks, size_t count, bool in_child)
{
    for (size_t i = 0; i < count; i++) {
        if (held_count == 0)
            pthread_mutex_unlock(&locks[i].mutex);
        else if (in_child)
            pthread_mutex_init(&locks[i].mutex, NULL);
    }
    signals_resume();
}
