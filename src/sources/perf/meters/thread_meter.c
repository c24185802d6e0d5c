/* A set's view of one of its thread's groups. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/guest/guest.h"
#include "sources/perf/meters/meters.h"
#include "sources/perf/meters/thread_counters.h"

static bool is_on_own_thread(const struct thread_meter *self)
{
    return self->thread->token == thread_token();
}

static bool has_exact_group(const struct thread_meter *self)
{
    return self->group->key.count == self->meter.count;
}

static int start_locked(struct thread_meter *self)
{
    if (self->thread->token == 0)
        return fail(TALLY_ENOTARGET, "the thread that opened the set has ended");
    if (!has_exact_group(self)) {
        struct group_key key = self->group->key;
        size_t failed;

        key.count = self->meter.count;

        int result = thread_counters_use(self, &key, false, &failed);
        if (result < 0)
            return result;
    }
    if (claim_try_hold(&self->group->claim))
        return group_confirm_hold(self->group);
    return thread_counters_enable(self->thread, self->group);
}

static int start(struct meter *meter)
{
    struct thread_meter *self = (struct thread_meter *)meter;

    if (is_on_own_thread(self) && has_exact_group(self) && claim_try_hold(&self->group->claim))
        return group_confirm_hold(self->group);

    GUEST_CALL;
    lock(self->thread->lock);

    int result = start_locked(self);
    unlock(self->thread->lock);
    return result;
}

static void stop(struct meter *meter)
{
    struct thread_meter *self = (struct thread_meter *)meter;

    claim_drop(&self->group->claim);
    if (self->group->claim.must_yield) {
        lock(self->thread->lock);
        thread_counters_park(self->thread, self->group);
        unlock(self->thread->lock);
    }
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    struct thread_meter *self = (struct thread_meter *)meter;
    int result = 0;

    if (is_on_own_thread(self))
        return group_read(self->group, snapshot, true);

    /* The thread closes the group as it ends. */
    lock(self->thread->lock);
    if (self->thread->token != 0)
        result = group_read(self->group, snapshot, false);
    else if (self->group->last.has_failed)
        result = fail(TALLY_ELOST, "its counters were gone when its thread ended");
    else
        *snapshot = self->group->last;
    unlock(self->thread->lock);
    return result;
}

static bool is_intact(struct meter *meter)
{
    struct thread_meter *self = (struct thread_meter *)meter;

    if (is_on_own_thread(self))
        return group_is_intact(self->group);
    lock(self->thread->lock);

    bool result = group_is_intact(self->group);
    unlock(self->thread->lock);
    return result;
}

static bool grant_access(struct meter *meter, struct direct_access *access, _Atomic uintptr_t *gate)
{
    struct thread_meter *self = (struct thread_meter *)meter;
    struct group *group = self->group;

    if (!is_on_own_thread(self))
        return false;
    self->gate = gate;
    access->claim = &group->claim;
    access->leader = group->fds[0];
    for (size_t i = 0; i <= meter->count; i++)
        access->pages[i] = group->pages[i];
    if (group->pages[0])
        access->rate = user_read_tick_rate(group->pages[0]);
    return true;
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct thread_meter *self = (struct thread_meter *)meter;

    /* In a child, the thread and its groups are gone already. */
    if (!in_forked_child) {
        lock(self->thread->lock);

        bool was_last = thread_counters_unuse(self);
        unlock(self->thread->lock);
        if (was_last)
            thread_counters_free(self->thread);
    }
    free(self);
}

static const struct meter_ops ops = {
    .start = start,
    .stop = stop,
    .read = read_meter,
    .is_intact = is_intact,
    .grant_access = grant_access,
    .close = close_meter,
};

int thread_meter_open(struct meter **opened, const struct group_key *key, const uint16_t *terms,
                      size_t *failed)
{
    struct thread_counters *thread = thread_counters_own();
    struct thread_meter *self = thread ? malloc(sizeof *self) : NULL;

    *failed = 0;
    if (!self)
        return fail_no_memory();
    *self =
        (struct thread_meter){ .meter = { .ops = &ops, .count = key->count }, .thread = thread };
    memcpy(self->meter.terms, terms, key->count * sizeof *terms);

    lock(thread->lock);

    int result = thread_counters_use(self, key, true, failed);
    unlock(thread->lock);
    if (result < 0) {
        free(self);
        return result;
    }
    *opened = &self->meter;
    return 0;
}
