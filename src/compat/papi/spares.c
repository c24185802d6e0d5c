#include "compat/papi/spares.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/guest.h"
#include "base/locks.h"

/* Spares may take this share of the descriptors that the process is allowed. */
enum {
    SHARE_OF_LIMIT = 8
};

/* One for each thread at a time. They are never freed: a new thread takes over a vacant one. */
struct shelf {
    struct tally_set *_Atomic counters;
    int variety;
    const struct tally_event *first;
    atomic_bool is_taken;
    struct shelf *next;
};

static struct shelf *_Atomic shelves;
static _Thread_local struct shelf *own;
static atomic_size_t kept_events;
static atomic_size_t kept_events_max;
static pthread_key_t exit_key;
static bool has_exit_key;

static struct tally_set *empty_shelf(struct shelf *shelf)
{
    struct tally_set *counters = atomic_exchange(&shelf->counters, NULL);

    kept_events -= tally_set_size(counters);
    return counters;
}

static void close_spare(struct shelf *shelf)
{
    if (!shelf->counters)
        return;

    GUEST_CALL;
    tally_set_close(empty_shelf(shelf));
}

static void vacate(void *value)
{
    struct shelf *shelf = value;

    if (shelf == own)
        own = NULL;
    close_spare(shelf);
    shelf->is_taken = false;
}

AT_LOAD_CLIENTS static void watch_exits(void)
{
    has_exit_key = pthread_key_create(&exit_key, vacate) == 0;
}

static struct shelf *find_shelf(void)
{
    GUEST_CALL;
    struct shelf *shelf = shelves;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        kept_events_max = limit.rlim_cur / SHARE_OF_LIMIT;
    while (shelf && atomic_exchange(&shelf->is_taken, true))
        shelf = shelf->next;
    if (!shelf && (shelf = calloc(1, sizeof *shelf))) {
        shelf->is_taken = true;
        shelf->next = shelves;
        while (!atomic_compare_exchange_weak(&shelves, &shelf->next, shelf))
            continue;
    }
    if (shelf && (!has_exit_key || pthread_setspecific(exit_key, shelf) != 0)) {
        shelf->is_taken = false;
        return NULL;
    }
    return shelf;
}

void spares_keep(struct tally_set **place, int variety)
{
    struct tally_set *counters = *place;
    size_t size = tally_set_size(counters);

    if (!own && !(own = find_shelf()))
        return;
    close_spare(own);
    if (kept_events + size > kept_events_max)
        return;
    own->variety = variety;
    own->first = tally_set_event(counters, 0);
    *place = NULL;
    own->counters = counters;
    kept_events += size;
}

/* If the program has closed its descriptors meanwhile, its start opens new ones. */
void spares_take(struct tally_set **place, const struct tally_event *first, int variety)
{
    if (!own)
        return;
    if (own->variety == variety && own->first == first) {
        *place = atomic_exchange(&own->counters, NULL);
        kept_events -= tally_set_size(*place);
    }
    close_spare(own);
}

void spares_close_all(void)
{
    for (struct shelf *shelf = shelves; shelf; shelf = shelf->next)
        close_spare(shelf);
}

void spares_after_fork(void)
{
    spares_close_all();
    for (struct shelf *shelf = shelves; shelf; shelf = shelf->next)
        shelf->is_taken = shelf == own;
}
