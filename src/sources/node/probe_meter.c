#include "sources/node/probe_meter.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest/guest.h"
#include "os/perf/access.h"
#include "sources/node/wrapping_counter.h"

struct probe_meter {
    struct meter meter;
    const struct probe *probe;
    struct perf_fd event;            /* if the probe is one */
    struct wrapping_counter counter; /* if it wraps */

    /* Counts are taken relative to the first raw value, so that multiplying by a factor loses no
     * precision. */
    int64_t origin;
    int64_t last;
    uint32_t resets;
};

static int read_raw(struct probe_meter *self, int64_t *raw)
{
    if (self->probe->wrap.range)
        return wrapping_counter_read(&self->counter, raw);
    if (!self->probe->perf.type)
        return probe_read(self->probe, raw);
    return perf_read(self->event, raw, sizeof *raw) == sizeof *raw ? 0 : -EBADF;
}

static const char *explain_loss(int result)
{
    if (sys_ran_out(result))
        return "memory or descriptors ran out while it was read";
    if (result == -EBADF)
        return PERF_CLOSED;
    if (result == -ENOENT || result == -ENODEV || result == -ENODATA)
        return "its device or interface has gone, or gives no number any more";
    return "it can no longer be read";
}

static int64_t convert(int64_t raw, double factor)
{
    return (int64_t)((long double)raw * factor + (raw < 0 ? -0.5L : 0.5L));
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    GUEST_CALL;
    struct probe_meter *self = (struct probe_meter *)meter;
    const struct probe *probe = self->probe;
    int64_t raw;
    int result = read_raw(self, &raw);

    snapshot->clock = (struct page_clock){ .origin_ns = clock_ns(CLOCK_MONOTONIC) };
    snapshot->is_gauge = probe->is_gauge;
    if (result < 0) {
        snapshot->has_failed = true;
        snapshot->loss = explain_loss(result);
        return 0;
    }
    if (probe->ceiling && (uint64_t)raw == probe->ceiling) {
        snapshot->has_failed = true;
        snapshot->loss = "its counter is stuck at its highest value until it is reset, as with "
                         "perfquery -R";
        return 0;
    }
    if (!probe->is_gauge) {
        self->resets += (uint64_t)raw < (uint64_t)self->last;
        self->last = raw;
        snapshot->epoch = self->resets + self->counter.discontinuities;
        snapshot->loss =
            probe->wrap.range
                ? "it was reset, or went unread for so long that it may have wrapped around unseen"
                : "its counter was reset meanwhile";
        raw = (int64_t)((uint64_t)raw - (uint64_t)self->origin);
    }
    snapshot->counts[0] = (uint64_t)(probe->factor ? convert(raw, probe->factor) : raw);
    return 0;
}

static bool is_intact(struct meter *meter)
{
    const struct probe_meter *self = (struct probe_meter *)meter;

    return self->event.fd < 0 || perf_is_ours(self->event);
}

static int start(struct meter *meter)
{
    struct probe_meter *self = (struct probe_meter *)meter;

    if (!is_intact(meter))
        return fail(TALLY_ELOST, PERF_CLOSED);
    return self->probe->wrap.range ? wrapping_counter_watch(&self->counter) : 0;
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct probe_meter *self = (struct probe_meter *)meter;

    if (self->event.fd >= 0)
        perf_close(&self->event);
    if (!in_forked_child)
        wrapping_counter_unwatch(&self->counter);
    free(self);
}

static const struct meter_ops ops = {
    .start = start, .read = read_meter, .is_intact = is_intact, .close = close_meter
};

static int open_perf(struct probe_meter *self)
{
    struct perf_event_attr attr = { .type = self->probe->perf.type,
                                    .config = self->probe->perf.config };
    struct perf_place place = { .pid = -1, .cpu = self->probe->perf.cpu };
    int result = perf_open(&self->event, &attr, place, -1);

    if (result == 0)
        return 0;
    self->event.fd = -1;
    if (sys_ran_out(result))
        return fail_errno(-result, "cannot open it");
    if (result != -EACCES && result != -EPERM && result != -ENOSYS)
        return fail(TALLY_EUNSUPPORTED, "the kernel refuses its event: %s", strerror(-result));

    struct access access = access_read();
    struct advice advice = access_explain(&access, ACCESS_MACHINE, -result);
    return fail(TALLY_EPERM, "%s; to fix: %s", advice.reason, advice.fix);
}

static int explain_unreadable(const struct probe *probe, int result)
{
    const char *place = probe->path ? probe->path : "the device";

    if (sys_ran_out(result))
        return fail_errno(-result, place);
    if ((result == -EACCES || result == -EPERM) && probe->path)
        return fail(TALLY_EPERM, "only root may read its file; to fix: sudo chmod a+r %s", place);
    return fail(result == -EPERM ? TALLY_EPERM : TALLY_EUNSUPPORTED, "%s gives no number: %s",
                place, strerror(-result));
}

int probe_meter_open(struct meter **meters, const struct probe *probe, uint16_t term)
{
    struct probe_meter *self = malloc(sizeof *self);

    if (!self)
        return fail_no_memory();
    *self = (struct probe_meter){
        { &ops, *meters, 1, { term } }, probe, .event.fd = -1, .counter.probe = probe
    };

    int result = probe->perf.type ? open_perf(self) : 0;
    if (!probe->perf.type && (result = read_raw(self, &self->origin)) < 0)
        result = explain_unreadable(probe, result);
    if (result < 0) {
        close_meter(&self->meter, false);
        return result;
    }
    self->last = self->origin;
    *meters = &self->meter;
    return 0;
}
