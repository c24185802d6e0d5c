/* Whether the library is initialised, and its locks. */
#pragma once

#include <stdbool.h>

/* fork() waits for all of these. Take them in this order. */
enum papi_lock_id {
    PAPI_LOCK_REGIONS, /* the first region call */
    PAPI_LOCK_INIT,    /* init and shutdown */
    PAPI_LOCK_INFO,    /* what is known of components and the machine */
    PAPI_LOCK_CODES,   /* the table of events' codes */
    PAPI_LOCK_USER_EVENTS,
    PAPI_LOCK_HANDLES, /* making a new handle */
    PAPI_LOCK_THREADS, /* the list of threads */
    PAPI_LOCK_ID_COUNT,
};

void papi_lock(enum papi_lock_id id);
void papi_unlock(enum papi_lock_id id);

void papi_lock_before_fork(void);
void papi_unlock_after_fork(bool is_child);

/* At init and at shutdown. */
void papi_set_ready(bool is_ready);
bool papi_is_ready(void);

/* PAPI_OK, or PAPI_ENOINIT with its sentence. */
int papi_check_ready(void);

/* Differs from one init to the next. */
unsigned papi_generation(void);

/* Adds a PAPI_*_INITED bit, which lasts until shutdown. */
void papi_note_level(int level);

/* Ends a call that needs the library if it is not initialised. It looks only once, since another
 * thread may be initialising it. */
#define REQUIRE_INIT()                                                                             \
    do {                                                                                           \
        int readiness = papi_check_ready();                                                        \
        if (readiness < 0)                                                                         \
            return readiness;                                                                      \
    } while (0)
