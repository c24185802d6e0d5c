/* Init is only a version check: everything else starts on first use. */
#include "compat/papi/library.h"

#include <stdatomic.h>
#include <stdlib.h>

#include <tally/tally.h>

#include "base/guest.h"
#include "base/lock_table.h"
#include "base/locks.h"
#include "compat/papi/components.h"
#include "compat/papi/errors.h"
#include "compat/papi/handles.h"
#include "compat/papi/spares.h"
#include "compat/papi/threads.h"
#include "compat/papi/user_events.h"

static struct table_lock locks[PAPI_LOCK_ID_COUNT] = { [0 ... PAPI_LOCK_ID_COUNT -
                                                        1] = { PTHREAD_MUTEX_INITIALIZER } };
static atomic_int levels = PAPI_NOT_INITED;
static atomic_uint lives;

void papi_lock(enum papi_lock_id id)
{
    lock_table_take(&locks[id]);
}

void papi_unlock(enum papi_lock_id id)
{
    lock_table_release(&locks[id]);
}

bool papi_is_ready(void)
{
    return levels & PAPI_LOW_LEVEL_INITED;
}

int papi_check_ready(void)
{
    return papi_is_ready() ? PAPI_OK : papi_fail(PAPI_ENOINIT, "call PAPI_library_init first");
}

int papi_ensure_ready(void)
{
    int result = papi_is_ready() ? PAPI_OK : PAPI_library_init(PAPI_VER_CURRENT);

    return result < 0 ? result : PAPI_OK;
}

unsigned papi_life(void)
{
    return lives;
}

void papi_note_level(int level)
{
    levels |= level;
}

int PAPI_is_initialized(void)
{
    return papi_is_ready() ? levels : PAPI_NOT_INITED;
}

static int initialise(void)
{
    if (getenv("PAPI_VERBOSE"))
        PAPI_set_debug(PAPI_VERB_ECONT);
    components_begin();

    int result = threads_register_caller();
    if (result < 0)
        return result;
    user_events_load_from_environment();
    lives++;
    levels = PAPI_LOW_LEVEL_INITED;
    return PAPI_OK;
}

int PAPI_library_init(int version)
{
    GUEST_CALL;
    int result = PAPI_OK;

    if (PAPI_VERSION_MAJOR(version) != PAPI_VERSION_MAJOR(PAPI_VERSION) ||
        PAPI_VERSION_MINOR(version) != PAPI_VERSION_MINOR(PAPI_VERSION))
        return papi_fail(PAPI_EINVAL,
                         "the program was built for PAPI %d.%d, but has loaded libpapi.so.%d.%d",
                         PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version),
                         PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));

    papi_lock(PAPI_LOCK_LIFE);
    if (!papi_is_ready())
        result = initialise();
    papi_unlock(PAPI_LOCK_LIFE);
    return result < 0 ? result : PAPI_VER_CURRENT;
}

void PAPI_shutdown(void)
{
    GUEST_CALL;

    papi_lock(PAPI_LOCK_LIFE);
    if (papi_is_ready()) {
        levels = PAPI_NOT_INITED;
        handles_destroy_all();
        spares_close_all();
        tally_regions_pause();
        user_events_forget();
        threads_forget_all();
        components_end();
        tally_release_idle_counters();
    }
    papi_unlock(PAPI_LOCK_LIFE);
}

static void before_fork(void)
{
    lock_table_before_fork(locks, PAPI_LOCK_ID_COUNT);
}

static void continue_in_parent(void)
{
    lock_table_after_fork(locks, PAPI_LOCK_ID_COUNT, false);
}

static void continue_in_child(void)
{
    lock_table_after_fork(locks, PAPI_LOCK_ID_COUNT, true);
    handles_after_fork();
    spares_after_fork();
    threads_after_fork();
}

AT_LOAD_CLIENTS static void guard_forks(void)
{
    pthread_atfork(before_fork, continue_in_parent, continue_in_child);
}
