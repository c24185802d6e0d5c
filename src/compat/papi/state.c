#include "compat/papi/state.h"

#include <stdatomic.h>

#include "base/guest/lock_table.h"
#include "compat/papi/errors.h"

static struct table_lock locks[PAPI_LOCK_ID_COUNT] = { [0 ... PAPI_LOCK_ID_COUNT -
                                                        1] = { PTHREAD_MUTEX_INITIALIZER } };
static atomic_int levels = PAPI_NOT_INITED;
static atomic_uint generation;

void papi_lock(enum papi_lock_id id)
{
    lock_table_take(&locks[id]);
}

void papi_unlock(enum papi_lock_id id)
{
    lock_table_release(&locks[id]);
}

void papi_lock_before_fork(void)
{
    lock_table_before_fork(locks, PAPI_LOCK_ID_COUNT);
}

void papi_unlock_after_fork(bool is_child)
{
    lock_table_after_fork(locks, PAPI_LOCK_ID_COUNT, is_child);
}

void papi_set_ready(bool is_ready)
{
    generation += is_ready;
    levels = is_ready ? PAPI_LOW_LEVEL_INITED : PAPI_NOT_INITED;
}

bool papi_is_ready(void)
{
    return levels & PAPI_LOW_LEVEL_INITED;
}

int papi_check_ready(void)
{
    return papi_is_ready() ? PAPI_OK : papi_fail(PAPI_ENOINIT, "call PAPI_library_init first");
}

unsigned papi_generation(void)
{
    return generation;
}

void papi_note_level(int level)
{
    levels |= level;
}

int PAPI_is_initialized(void)
{
    return papi_is_ready() ? levels : PAPI_NOT_INITED;
}
