#include "compat/papi/sets/counter_cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/guest/guest.h"
#include "base/guest/locks.h"

/* Cached counters may take this share of the descriptors that the process is allowed. */
enum {
    SHARE_OF_LIMIT = 8
};

/* Each thread has one entry. Entries are never freed: a new thread takes over one whose thread has
 * ended. */
struct cache_entry {
    struct tally_set *_Atomic counters;
    int key;
    const struct tally_event *first;
    atomic_bool is_taken;
    struct cache_entry *next;
};

static struct cache_entry *_Atomic entries;
static _Thread_local struct cache_entry *own;
static atomic_size_t kept_events;
static atomic_size_t kept_events_max;
static pthread_key_t exit_key;
static bool has_exit_key;

static struct tally_set *empty_entry(struct cache_entry *entry)
{
    struct tally_set *counters = atomic_exchange(&entry->counters, NULL);

    kept_events -= tally_set_size(counters);
    return counters;
}

static void close_cached(struct cache_entry *entry)
{
    if (!entry->counters)
        return;

    GUEST_CALL;
    tally_set_close(empty_entry(entry));
}

static void release_entry(void *value)
{
    struct cache_entry *entry = value;

    if (entry == own)
        own = NULL;
    close_cached(entry);
    entry->is_taken = false;
}

AT_LOAD_CLIENTS static void watch_exits(void)
{
    has_exit_key = pthread_key_create(&exit_key, release_entry) == 0;
}

static struct cache_entry *find_entry(void)
{
    GUEST_CALL;
    struct cache_entry *entry = entries;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        kept_events_max = limit.rlim_cur / SHARE_OF_LIMIT;
    while (entry && atomic_exchange(&entry->is_taken, true))
        entry = entry->next;
    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->is_taken = true;
        entry->next = entries;
        while (!atomic_compare_exchange_weak(&entries, &entry->next, entry))
            continue;
    }
    if (entry && (!has_exit_key || pthread_setspecific(exit_key, entry) != 0)) {
        entry->is_taken = false;
        return NULL;
    }
    return entry;
}

void counter_cache_keep(struct tally_set **place, int key)
{
    struct tally_set *counters = *place;
    size_t size = tally_set_size(counters);

    if (!own && !(own = find_entry()))
        return;
    close_cached(own);
    if (kept_events + size > kept_events_max)
        return;
    own->key = key;
    own->first = tally_set_event(counters, 0);
    *place = NULL;
    own->counters = counters;
    kept_events += size;
}

/* If the program has closed its descriptors meanwhile, its start opens new ones. */
void counter_cache_take(struct tally_set **place, const struct tally_event *first, int key)
{
    if (!own)
        return;
    if (own->key == key && own->first == first) {
        *place = atomic_exchange(&own->counters, NULL);
        kept_events -= tally_set_size(*place);
    }
    close_cached(own);
}

void counter_cache_close_all(void)
{
    for (struct cache_entry *entry = entries; entry; entry = entry->next)
        close_cached(entry);
}

void counter_cache_after_fork(void)
{
    counter_cache_close_all();
    for (struct cache_entry *entry = entries; entry; entry = entry->next)
        entry->is_taken = entry == own;
}
