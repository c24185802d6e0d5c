#include "count/pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/guest/guest.h"
#include "base/guest/locks.h"

/* A closed set's memory is used again only after this many more sets have been closed. */
enum {
    QUARANTINE = 32
};

static struct tally_set *published;
static struct tally_set *oldest_free;
static struct tally_set **after_newest_free = &oldest_free;
static _Atomic uint64_t closed_count;
static struct tally_set *_Atomic spare;

struct tally_set *pool_take(void)
{
    struct tally_set *set = NULL;

    lock(LOCK_SETS);
    if (oldest_free && closed_count - oldest_free->closed_at >= QUARANTINE) {
        set = oldest_free;
        oldest_free = set->next;
        if (!oldest_free)
            after_newest_free = &oldest_free;
    }
    unlock(LOCK_SETS);
    if (!set && !(set = malloc(sizeof *set)))
        return NULL;
    set->gate = GATE_STOPPED;
    set->has_last_window = false;
    set->closed_at = 0;
    memset(&set->body, 0, sizeof set->body);
    return set;
}

void pool_publish(struct tally_set *set)
{
    lock(LOCK_SETS);
    set->next = published;
    set->link = &published;
    if (published)
        published->link = &set->next;
    published = set;
    unlock(LOCK_SETS);
}

void pool_withdraw(struct tally_set *set)
{
    lock(LOCK_SETS);
    *set->link = set->next;
    if (set->next)
        set->next->link = set->link;
    unlock(LOCK_SETS);
}

/* A set that is kept as the spare comes here twice: when it is closed, and when it is discarded. */
static void note_closed(struct tally_set *set)
{
    if (set->closed_at == 0)
        set->closed_at = ++closed_count;
}

void pool_give_back(struct tally_set *set)
{
    note_closed(set);
    set->gate = GATE_STOPPED;
    set->body.life = SET_FREE;
    set->next = NULL;
    lock(LOCK_SETS);
    *after_newest_free = set;
    after_newest_free = &set->next;
    unlock(LOCK_SETS);
}

bool pool_keep_spare(struct tally_set *set)
{
    uintptr_t gate = set->gate;
    struct tally_set *none = NULL;

    if ((gate & ~(uintptr_t)GATE_SYSTEM_CALL) != thread_token() + GATE_STOPPED ||
        set->first_part.is_started || set->body.overflow)
        return false;
    set->gate = thread_token() + GATE_STOPPED + GATE_CLOSED;
    set->body.life = SET_FREE;
    note_closed(set);
    return atomic_compare_exchange_strong(&spare, &none, set);
}

struct tally_set *pool_take_spare(void)
{
    struct tally_set *set = spare ? atomic_exchange(&spare, NULL) : NULL;

    if (set)
        pool_withdraw(set);
    return set;
}

struct tally_set *pool_first_published(void)
{
    return published;
}
