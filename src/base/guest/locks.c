#include "base/guest/locks.h"

#include "base/guest/lock_table.h"

static struct table_lock locks[LOCK_COUNT] = { [0 ... LOCK_COUNT -
                                                1] = { PTHREAD_MUTEX_INITIALIZER } };

void lock(enum lock_id id)
{
    lock_table_take(&locks[id]);
}

void unlock(enum lock_id id)
{
    lock_table_release(&locks[id]);
}

static void before_fork(void)
{
    lock_table_before_fork(locks, LOCK_COUNT);
}

static void continue_in_parent(void)
{
    lock_table_after_fork(locks, LOCK_COUNT, false);
}

static void continue_in_child(void)
{
    lock_table_after_fork(locks, LOCK_COUNT, true);
}

AT_LOAD_LOCKS static void guard_forks(void)
{
    pthread_atfork(before_fork, continue_in_parent, continue_in_child);
}
