#include "compat/papi/threads.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "compat/papi/errors.h"
#include "compat/papi/sets/handles.h"
#include "compat/papi/state.h"
#include "os/tasks.h"

/* A record lives as long as its thread, and is in the list while it is registered. */
struct thread_record {
    struct thread_record *next;
    atomic_bool is_registered;
    bool has_ended;
    unsigned long id;
    void *_Atomic storage[PAPI_NUM_TLS];
};

typedef unsigned long (*id_function)(void);

static struct thread_record *registered;
static _Thread_local struct thread_record *own;
static _Atomic id_function get_thread_id;
static pthread_key_t exit_key;
static bool has_exit_key;

/* In a forked child, only the forking thread still holds what it held. */
static pthread_mutex_t user_locks[PAPI_NUM_LOCK] = { PTHREAD_MUTEX_INITIALIZER,
                                                     PTHREAD_MUTEX_INITIALIZER };
static _Thread_local bool holds_user_lock[PAPI_NUM_LOCK];

static unsigned long caller_id(void)
{
    id_function get_id = get_thread_id;

    return get_id ? get_id() : (unsigned long)own_thread_id();
}

static void forget_storage(struct thread_record *record)
{
    for (int tag = 0; tag < PAPI_NUM_TLS; tag++)
        record->storage[tag] = NULL;
    record->is_registered = false;
}

static void unregister(struct thread_record *record)
{
    papi_lock(PAPI_LOCK_THREADS);
    for (struct thread_record **link = &registered; *link; link = &(*link)->next) {
        if (*link == record) {
            *link = record->next;
            break;
        }
    }
    forget_storage(record);
    papi_unlock(PAPI_LOCK_THREADS);
}

/* A program may collect a thread's storage after it has ended, so such a record stays. */
static void on_thread_exit(void *value)
{
    GUEST_CALL;
    struct thread_record *record = value;
    bool stays = false;

    own = NULL;
    handles_release_own();
    papi_lock(PAPI_LOCK_THREADS);
    for (int tag = 0; tag < PAPI_NUM_TLS; tag++)
        stays |= record->storage[tag] != NULL;
    record->has_ended = stays;
    papi_unlock(PAPI_LOCK_THREADS);
    if (!stays) {
        unregister(record);
        free(record);
    }
}

AT_LOAD_CLIENTS static void watch_exits(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

int threads_register_caller(void)
{
    if (own && own->is_registered)
        return PAPI_OK;

    GUEST_CALL;
    if (!own) {
        struct thread_record *record = calloc(1, sizeof *record);

        if (!record || !has_exit_key || pthread_setspecific(exit_key, record) != 0) {
            free(record);
            return papi_fail_no_memory();
        }
        own = record;
    }

    unsigned long id = caller_id();
    papi_lock(PAPI_LOCK_THREADS);
    own->id = id;
    own->next = registered;
    own->is_registered = true;
    registered = own;
    papi_unlock(PAPI_LOCK_THREADS);
    return PAPI_OK;
}

void threads_forget_all(void)
{
    papi_lock(PAPI_LOCK_THREADS);
    while (registered) {
        struct thread_record *record = registered;

        registered = record->next;
        if (record->has_ended)
            free(record);
        else
            forget_storage(record);
    }
    get_thread_id = NULL;
    papi_unlock(PAPI_LOCK_THREADS);
}

void threads_after_fork(void)
{
    while (registered) {
        struct thread_record *record = registered;

        registered = record->next;
        if (record != own)
            free(record);
    }
    if (own && own->is_registered) {
        own->next = NULL;
        registered = own;
        if (!get_thread_id)
            own->id = caller_id();
    }
    for (int lock = 0; lock < PAPI_NUM_LOCK; lock++) {
        user_locks[lock] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        if (holds_user_lock[lock])
            pthread_mutex_lock(&user_locks[lock]);
    }
}

int PAPI_thread_init(unsigned long (*get_id)(void))
{
    REQUIRE_INIT();
    if (!get_id)
        return papi_fail_null("the function");
    get_thread_id = get_id;
    papi_note_level(PAPI_THREAD_LEVEL_INITED);

    int result = threads_register_caller();
    if (result < 0)
        return result;

    unsigned long id = get_id();
    papi_lock(PAPI_LOCK_THREADS);
    own->id = id;
    papi_unlock(PAPI_LOCK_THREADS);
    return PAPI_OK;
}

unsigned long PAPI_thread_id(void)
{
    id_function get_id = get_thread_id;

    return get_id ? get_id() : (unsigned long)papi_fail(PAPI_EMISC, "call PAPI_thread_init first");
}

int PAPI_register_thread(void)
{
    REQUIRE_INIT();
    return threads_register_caller();
}

int PAPI_unregister_thread(void)
{
    REQUIRE_INIT();
    if (own)
        unregister(own);
    return PAPI_OK;
}

/* Either array may be NULL. *count is their length, and becomes the number stored; with no arrays,
 * the number of threads. */
static void collect(unsigned long *ids, void **values, int tag, int *count)
{
    int room = ids || values ? *count : INT_MAX;
    int found = 0;

    papi_lock(PAPI_LOCK_THREADS);
    for (struct thread_record *record = registered; record && found < room; record = record->next) {
        if (ids)
            ids[found] = record->id;
        if (values)
            values[found] = record->storage[tag];
        found++;
    }
    papi_unlock(PAPI_LOCK_THREADS);
    *count = found;
}

int PAPI_list_threads(unsigned long *ids, int *count)
{
    REQUIRE_INIT();
    if (!count || (ids && *count <= 0))
        return papi_fail(PAPI_EINVAL, "PAPI_list_threads needs the length of its array");
    collect(ids, NULL, 0, count);
    return PAPI_OK;
}

static int check_tag(int tag)
{
    REQUIRE_INIT();
    if (tag < 0 || tag >= PAPI_NUM_TLS)
        return papi_fail(PAPI_EINVAL, "%d is neither PAPI_USR1_TLS nor PAPI_USR2_TLS", tag);
    return threads_register_caller();
}

int PAPI_get_thr_specific(int tag, void **value)
{
    int plain_tag = tag & ~PAPI_TLS_ALL_THREADS;
    int result = check_tag(plain_tag);

    if (result < 0)
        return result;
    if (!value)
        return papi_fail_null("the place for the value");
    if (tag == plain_tag) {
        *value = own->storage[tag];
    } else {
        PAPI_all_thr_spec_t *all = (PAPI_all_thr_spec_t *)value;

        collect(all->id, all->data, plain_tag, &all->num);
    }
    return PAPI_OK;
}

int PAPI_set_thr_specific(int tag, void *value)
{
    int result = check_tag(tag);

    if (result == PAPI_OK)
        own->storage[tag] = value;
    return result;
}

static int check_user_lock(int lock, bool should_hold)
{
    if (lock < 0 || lock >= PAPI_NUM_LOCK)
        return papi_fail(PAPI_EINVAL, "%d is neither PAPI_USR1_LOCK nor PAPI_USR2_LOCK", lock);
    if (holds_user_lock[lock] != should_hold)
        return papi_fail(PAPI_EINVAL, "this thread %s lock %d",
                         should_hold ? "does not hold" : "holds already", lock);
    return PAPI_OK;
}

int PAPI_lock(int lock)
{
    int result = check_user_lock(lock, false);

    if (result == PAPI_OK) {
        pthread_mutex_lock(&user_locks[lock]);
        holds_user_lock[lock] = true;
    }
    return result;
}

int PAPI_unlock(int lock)
{
    int result = check_user_lock(lock, true);

    if (result == PAPI_OK) {
        holds_user_lock[lock] = false;
        pthread_mutex_unlock(&user_locks[lock]);
    }
    return result;
}
