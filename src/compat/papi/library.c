/* Init is only a version check: everything else starts on first use. */
#include "compat/papi/library.h"

#include <stdlib.h>

#include <tally/tally.h>

#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "compat/papi/components/settings.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/user_events.h"
#include "compat/papi/events/user_events_file.h"
#include "compat/papi/events/user_events_postponed.h"
#include "compat/papi/sets/counter_cache.h"
#include "compat/papi/sets/handles.h"
#include "compat/papi/state.h"
#include "compat/papi/threads.h"

static int initialise(void)
{
    if (getenv("PAPI_VERBOSE"))
        PAPI_set_debug(PAPI_VERB_ECONT);
    components_begin();

    int result = threads_register_caller();
    if (result < 0)
        return result;
    user_events_load_from_environment();
    papi_set_ready(true);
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

    papi_lock(PAPI_LOCK_INIT);
    if (!papi_is_ready())
        result = initialise();
    papi_unlock(PAPI_LOCK_INIT);
    return result < 0 ? result : PAPI_VER_CURRENT;
}

int papi_ensure_ready(void)
{
    int result = papi_is_ready() ? PAPI_OK : PAPI_library_init(PAPI_VER_CURRENT);

    return result < 0 ? result : PAPI_OK;
}

void PAPI_shutdown(void)
{
    GUEST_CALL;

    papi_lock(PAPI_LOCK_INIT);
    if (papi_is_ready()) {
        papi_set_ready(false);
        handles_destroy_all();
        counter_cache_close_all();
        tally_regions_pause();
        user_events_forget_postponed();
        user_events_forget();
        threads_forget_all();
        components_end();
        tally_release_idle_counters();
    }
    papi_unlock(PAPI_LOCK_INIT);
}

static void continue_in_parent(void)
{
    papi_unlock_after_fork(false);
}

static void continue_in_child(void)
{
    papi_unlock_after_fork(true);
    handles_after_fork();
    counter_cache_after_fork();
    threads_after_fork();
}

AT_LOAD_CLIENTS static void guard_forks(void)
{
    pthread_atfork(papi_lock_before_fork, continue_in_parent, continue_in_child);
}
