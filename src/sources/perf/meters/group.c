#include "sources/perf/meters/group.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "os/machine/machine.h"
#include "sources/perf/meters/refusal.h"

/* With cores of several kinds, a thread that moves between reading the index and the counter
 * would name a counter that its new core lacks, and be killed. */
static bool may_read_in_user_space(const struct perf_spec *spec)
{
    return spec->is_core && user_read_suits(&spec->attr) && pmu_count_core_kinds() == 1 &&
           !machine_is_valgrind();
}

static int open_member(struct group *group, size_t index, pid_t thread)
{
    const struct perf_spec *spec = spec_of(group->key.events[index]);
    struct perf_event_attr attr = spec_attr(spec, group->key.domain);
    struct perf_place place = { .pid = thread, .cpu = -1 };
    bool is_leader = index == 0;

    attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    attr.pinned = is_leader && group->key.is_pinned;
    /* A software event that joins an enabled leader does not count until the next context switch.
     * Arm's driver leaves a disabled leader out when it checks the fit, unless enable_on_exec is
     * set; exec closes our descriptors, so that has no other effect. */
    attr.disabled = is_leader;
    attr.enable_on_exec = is_leader;
    if (may_read_in_user_space(spec))
        attr.config1 |= USER_READ_CONFIG1;

    int result = perf_open(&group->fds[index], &attr, place, is_leader ? -1 : group->fds[0].fd);
    if (!is_leader && spec->is_core && (result == -EINVAL || result == -ENOSPC)) {
        struct perf_fd alone;

        attr.disabled = 1;
        result = perf_open(&alone, &attr, place, -1);
        perf_close(&alone);
        if (result == 0)
            return refusal_too_few_counters(index);
    }
    return result < 0 ? refusal_explain(result, spec, &attr, place) : 0;
}

int group_open(struct group **opened, const struct group_key *key, pid_t thread, size_t *failed)
{
    struct group *group = calloc(1, sizeof *group);

    *failed = 0;
    if (!group)
        return fail_no_memory();
    group->key = *key;
    group->claim.holds = CLAIM_PARKED;
    for (size_t i = 0; i < key->count; i++) {
        int result = open_member(group, i, thread);

        if (result < 0) {
            *failed = i;
            group->key.count = i;
            group_close(group, false);
            free(group);
            return result;
        }
    }
    perf_mark_leader(group->fds[0]);
    *opened = group;
    return 0;
}

static void unmap_pages(struct group *group)
{
    for (size_t i = 0; group->pages[i]; i++) {
        munmap((void *)group->pages[i], (size_t)getpagesize());
        group->pages[i] = NULL;
    }
}

void group_close(struct group *group, bool in_forked_child)
{
    if (!in_forked_child)
        unmap_pages(group);
    group->pages[0] = NULL;
    /* The leader goes last: without it the others would start to count on their own. */
    for (size_t i = group->key.count; i-- > 0;)
        perf_close(&group->fds[i]);
}

bool group_is_intact(struct group *group)
{
    if (!perf_is_ours(group->fds[0]))
        group->is_lost = true;
    return !group->is_lost;
}

bool group_begins_with(const struct group *group, const struct group_key *key)
{
    if (group->key.count < key->count || group->key.domain != key->domain ||
        group->key.is_pinned != key->is_pinned)
        return false;
    for (size_t i = 0; i < key->count; i++)
        if (group->key.events[i] != key->events[i])
            return false;
    return true;
}

void group_map_pages(struct group *group)
{
    for (size_t i = 0; i < group->key.count; i++) {
        void *page = MAP_FAILED;

        if (may_read_in_user_space(spec_of(group->key.events[i])) && perf_is_ours(group->fds[i]))
            page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, group->fds[i].fd, 0);
        group->pages[i] = page == MAP_FAILED ? NULL : page;
        if (!group->pages[i] || !user_read_page_suits(group->pages[i])) {
            unmap_pages(group);
            return;
        }
    }
}

void group_park(struct group *group)
{
    int idle = 0;

    if (atomic_compare_exchange_strong(&group->claim.holds, &idle, CLAIM_PARKED))
        perf_disable(group->fds[0]);
}

int group_confirm_hold(struct group *group)
{
    bool is_on_pmu = group->pages[0] && group->pages[0]->index != 0;

    if (is_on_pmu || claim_confirm(&group->claim, group->fds[0]))
        return 0;
    claim_drop(&group->claim);
    return fail(TALLY_ELOST, PERF_CLOSED);
}

static bool read_all(const struct group *group, struct group_reading *reading)
{
    return group_reading_take(reading, group->fds[0], group->key.count);
}

/* The group is on the PMU if it loses no time between two reads. */
bool group_is_on_pmu(const struct group *group)
{
    struct group_reading before = { 0 };
    struct group_reading after = { 0 };

    if (group->pages[0] && group->pages[0]->index != 0)
        return true;
    return read_all(group, &before) && read_all(group, &after) && after.running_ns > 0 &&
           after.enabled_ns - after.running_ns == before.enabled_ns - before.running_ns;
}

static bool read_pages(const struct group *group, struct snapshot *snapshot)
{
    for (size_t i = 0; group->pages[i]; i++)
        if (!user_read_count(group->pages[i], &snapshot->counts[i]))
            return false;

    struct page_clock clock = user_read_clock(group->pages[0]);
    struct tick_rate rate = user_read_tick_rate(group->pages[0]);

    snapshot->clock = (struct page_clock){
        .origin_ns = clock.origin_ns + user_read_ticks_to_ns(rate, clock.ticks),
        .lost_ns = clock.lost_ns,
    };
    return true;
}

static int explain_failed_read(struct group *group, struct snapshot *snapshot)
{
    for (size_t i = 0; i < group->key.count; i++)
        if (!perf_is_ours(group->fds[i]))
            group->is_lost = true;
    /* A pinned group that was pushed off reads as empty until it is enabled again. */
    group->claim.must_yield = true;
    snapshot->loss = group->is_lost ? PERF_CLOSED : "another program has taken its counters";
    return fail(TALLY_ELOST, "%s", snapshot->loss);
}

int group_read(struct group *group, struct snapshot *snapshot, bool on_its_thread)
{
    struct group_reading reading;

    if (on_its_thread && group->pages[0] && read_pages(group, snapshot))
        return 0;

    if (!read_all(group, &reading))
        return explain_failed_read(group, snapshot);
    snapshot->clock = (struct page_clock){ .origin_ns = reading.enabled_ns,
                                           .lost_ns = reading.enabled_ns - reading.running_ns };
    memcpy(snapshot->counts, reading.counts, group->key.count * sizeof *reading.counts);
    return 0;
}
