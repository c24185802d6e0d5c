/* The life of a set: opening, closing, and what a fork does to it. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "base/text/names.h"
#include "count/meters.h"
#include "count/options.h"
#include "count/overflow/overflow.h"
#include "count/pool.h"
#include "sources/registry.h"

/* Events that need the same term share its counter. */
static uint16_t add_term(struct tally_set *set, const struct tally_event *event)
{
    size_t index = 0;

    while (index < set->body.term_count && set->body.terms[index].asked != event)
        index++;
    if (index == set->body.term_count)
        set->body.terms[set->body.term_count++] = (struct term){ .asked = event };
    return (uint16_t)index;
}

/* One allocation holds the members, the terms, the totals and the members' lists of terms. */
static int add_members(struct tally_set *set, const struct tally_event *const *events, size_t count)
{
    size_t needed = 0;

    for (size_t i = 0; i < count && needed <= SET_TERMS_MAX; i++) {
        if (!events[i])
            return fail(TALLY_EINVAL, "cannot open a set: event %zu is NULL", i);
        needed += count_needed_terms(events[i]);
    }
    if (needed > SET_TERMS_MAX)
        return set_fail_too_large();

    set->body.members = malloc(count * sizeof(struct member) + needed * sizeof(struct term) +
                               needed * sizeof(struct total) + needed * sizeof(uint16_t));
    if (!set->body.members)
        return fail_no_memory();
    set->body.terms = (struct term *)(set->body.members + count);
    set->body.totals = (struct total *)(set->body.terms + needed);
    memset(set->body.totals, 0, needed * sizeof(struct total));

    uint16_t *indexes = (uint16_t *)(set->body.totals + needed);
    for (size_t m = 0; m < count; m++) {
        struct member *member = &set->body.members[set->body.member_count++];

        *member = (struct member){ events[m], indexes, count_needed_terms(events[m]), 0 };
        for (size_t i = 0; i < member->term_count; i++)
            *indexes++ = add_term(set, needed_term(events[m], i));
    }
    return 0;
}

static void discard(struct tally_set *set)
{
    if (!set)
        return;
    set_close_meters(set, false);
    set_reset_terms(set);
    overflow_free(set->body.overflow);
    free(set->body.members);
    options_free(&set->body.options);
    pool_give_back(set);
}

void tally_release_idle_counters(void)
{
    GUEST_CALL;

    discard(pool_take_spare());
    for (size_t i = 0; all_sources[i]; i++)
        if (all_sources[i]->release_idle)
            all_sources[i]->release_idle();
}

/* The gate has the thread's token only while that thread lives, and not in a forked child. */
static bool can_reuse(const struct tally_set *spare, const struct tally_event *const *events,
                      size_t count, const struct tally_set_options *options)
{
    if (!spare || spare->gate != thread_token() + GATE_STOPPED + GATE_CLOSED ||
        spare->body.member_count != count || !options_are_equal(&spare->body.options, options))
        return false;
    for (size_t i = 0; i < count; i++)
        if (spare->body.members[i].event != events[i])
            return false;
    return true;
}

/* The handles differ, so that the closed one is still known to be closed. */
static void reuse(struct tally_set *set, struct tally_set *spare)
{
    set->body = spare->body;
    set->body.life = SET_OPEN;
    set->body.reads_in_user_space = false;
    set->body.parts = &set->first_part;
    set->first_part = (struct part){ .meter = set->body.meters };
    for (size_t i = 0; i < set->body.member_count; i++)
        set->body.members[i].loss = NULL;
    pool_give_back(spare);
}

static int fill(struct tally_set *set, const struct tally_event *const *events, size_t count)
{
    struct tally_set *spare = pool_take_spare();

    if (can_reuse(spare, events, count, &set->body.options)) {
        reuse(set, spare);
        return 0;
    }
    discard(spare);

    int result = add_members(set, events, count);
    return result < 0 ? result : set_open_meters(set);
}

int tally_set_open_events(struct tally_set **set, const struct tally_event *const *events,
                          size_t count, const struct tally_set_options *options)
{
    if (!set)
        return fail(TALLY_EINVAL, "cannot open a set: the place for its handle is NULL");
    *set = NULL;
    if (!events || count == 0)
        return fail(TALLY_EINVAL, "cannot open a set with no events; tally list shows their names");

    GUEST_CALL;
    struct tally_set *opened = pool_take();
    if (!opened)
        return fail_no_memory();

    int result = options_copy(&opened->body.options, options);
    if (result == 0)
        result = fill(opened, events, count);
    if (result < 0) {
        discard(opened);
        return result;
    }
    pool_publish(opened);
    *set = opened;
    return 0;
}

struct event_list {
    const struct tally_event **items;
    size_t count;
};

static int find_all(struct event_list *list, char *names)
{
    for (const char *name; (name = names_take(&names));) {
        if (list->count == SET_TERMS_MAX)
            return set_fail_too_large();
        if (!ARRAY_MAKE_ROOM(list->items, list->count))
            return fail_no_memory();

        int result = tally_event_find(&list->items[list->count++], name);
        if (result < 0)
            return result;
    }
    return 0;
}

int tally_set_open(struct tally_set **set, const char *events,
                   const struct tally_set_options *options)
{
    GUEST_CALL;
    struct event_list list = { 0 };
    char *names = strdup(events ? events : "");
    int result = names ? find_all(&list, names) : fail_no_memory();

    if (result == 0)
        result = tally_set_open_events(set, list.items, list.count, options);
    else if (set)
        *set = NULL;
    free(list.items);
    free(names);
    return result;
}

int tally_set_close(struct tally_set *set)
{
    if (!set)
        return 0;

    int result = set_check(set, __func__);
    if (result < 0 || pool_keep_spare(set))
        return result;

    GUEST_CALL;
    pool_withdraw(set);
    set_stop_meters(set);
    discard(set);
    return 0;
}

/* The child's sets keep their events and options, and lose the parent's counters. */
static void disown_inherited_sets(void)
{
    KEEP_ERRNO;

    for (struct tally_set *set = pool_first_published(); set; set = set->next) {
        set->gate = GATE_STOPPED;
        set->has_last_window = false;
        if (set->body.life != SET_FREE)
            set->body.life = SET_NEEDS_METERS;
        overflow_disown(set->body.overflow);
        set_close_meters(set, true);
    }
}

AT_LOAD_SETS static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, disown_inherited_sets);
}
