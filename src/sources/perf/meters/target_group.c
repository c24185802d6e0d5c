#include "sources/perf/meters/target_group.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "sources/perf/core_kinds.h"
#include "sources/perf/meters/refusal.h"
#include "sources/perf/meters/target_meter.h"

enum {
    SLOTS_CONFIG = 0x400,
    NO_LEADER = -1
};

/* The state of opening the group for one kind of core. */
struct opening {
    struct target_group *group;
    struct target_meter *meter;
    struct perf_place place;
    bool is_trial;
    int leader_fd;
    size_t member_count;
};

static struct perf_event_attr attr_of(const struct opening *opening, const struct perf_spec *spec,
                                      size_t index)
{
    const struct target_group *group = opening->group;
    struct perf_event_attr attr = spec_attr(spec, group->domain);
    bool leads = opening->leader_fd == NO_LEADER;

    attr.disabled = leads;
    attr.inherit = group->inherits;
    if (group->inherits_to_threads_only)
        perf_inherit_threads_only(&attr);
    /* For a trial, see group.c: Arm's driver would not count the leader. */
    attr.enable_on_exec = leads && (group->starts_on_exec || opening->is_trial);
    if (index < COUNTER_HIDDEN)
        attr.sample_period = group->period;
    return attr;
}

/* Returns 0 or a negative errno value. */
static int add_counter(struct opening *opening, struct perf_event_attr *attr, size_t index)
{
    struct counter *counter = &opening->meter->counters[opening->meter->counter_count];
    int result = perf_open(&counter->event, attr, opening->place, opening->leader_fd);

    if (result < 0)
        return result;
    counter->index = (uint8_t)index;
    counter->leads = opening->leader_fd == NO_LEADER;
    if (counter->leads)
        opening->leader_fd = counter->event.fd;
    opening->meter->counter_count++;
    opening->member_count++;
    return 0;
}

static int explain(const struct opening *opening, int result, const struct perf_spec *spec,
                   const struct perf_event_attr *attr)
{
    int error = refusal_explain(result, spec, attr, opening->place);

    return result == -ESRCH ? TARGET_GONE : error;
}

static int add_helper(struct opening *opening, const struct perf_spec *spec, size_t index)
{
    struct perf_event_attr attr = attr_of(opening, spec, index);
    int result = add_counter(opening, &attr, index);

    return result < 0 ? explain(opening, result, spec, &attr) : 0;
}

static bool opens_alone(const struct opening *opening, struct perf_event_attr attr)
{
    struct perf_fd alone;

    attr.disabled = 1;
    if (perf_open(&alone, &attr, opening->place, NO_LEADER) < 0)
        return false;
    perf_close(&alone);
    return true;
}

static int add_event(struct opening *opening, const struct perf_spec *spec, size_t index)
{
    struct target_group *group = opening->group;
    struct perf_event_attr attr = attr_of(opening, spec, index);
    int result = add_counter(opening, &attr, index);

    if (result == 0) {
        group->opened |= 1U << index;
        return 0;
    }
    group->failed = index;
    if (opening->leader_fd != NO_LEADER && (result == -EINVAL || result == -ENOSPC) &&
        opens_alone(opening, attr))
        return refusal_too_few_counters(opening->member_count);

    /* Only the kernel knows which kinds of core have one of its generic events. */
    int error = explain(opening, result, spec, &attr);
    if (error != TALLY_EUNSUPPORTED || !spec->kind || !group->specs[index]->next)
        return error;
    group->lacking[index] = spec->kind;
    return 0;
}

/* Opens "slots" first if the group has any of its family, and gives its index or COUNTER_HIDDEN. */
static int lead_with_slots(struct opening *opening, const struct perf_spec *const *specs,
                           size_t *leader)
{
    const struct perf_spec *share = NULL;

    for (size_t i = 0; i < opening->group->count; i++) {
        enum slots_role role = specs[i] ? spec_slots_role(specs[i]) : SLOTS_NONE;

        if (role == SLOTS_LEADER) {
            *leader = i;
            return add_event(opening, specs[i], i);
        }
        if (role == SLOTS_SHARE) {
            share = specs[i];
            opening->group->failed = i;
        }
    }
    if (!share)
        return 0;

    struct perf_spec slots = *share;
    slots.attr.config = SLOTS_CONFIG;
    return add_helper(opening, &slots, COUNTER_HIDDEN);
}

static int open_group(struct opening *opening, const struct core_kind *kind)
{
    const struct target_group *group = opening->group;
    const struct perf_spec *specs[METER_COUNTERS_MAX] = { NULL };
    size_t leader = COUNTER_HIDDEN;

    opening->leader_fd = NO_LEADER;
    opening->member_count = 0;
    for (size_t i = 0; i < group->count; i++)
        specs[i] = kind ? core_kinds_spec(group->specs[i], kind) : group->specs[i];

    int result = lead_with_slots(opening, specs, &leader);
    for (size_t i = 0; i < group->count && result == 0; i++)
        if (specs[i] && i != leader)
            result = add_event(opening, specs[i], i);

    /* Without something running on this kind, time spent there would look like multiplexing. */
    if (result == 0 && kind && opening->member_count == 0 && opening->place.cpu < 0) {
        struct perf_spec timing_counter = core_kinds_instructions(kind);

        timing_counter.levels = TALLY_DOMAIN_USER;
        result = add_helper(opening, &timing_counter, COUNTER_HIDDEN);
    }
    return result;
}

/* Likewise for a task that is counted on one CPU, and spends time on others. */
static int open_clock(struct opening *opening)
{
    struct perf_spec clock = {
        .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY },
        .level_rule = LEVELS_IGNORED,
    };

    opening->leader_fd = NO_LEADER;
    return add_helper(opening, &clock, COUNTER_CLOCK);
}

static int open_groups(struct opening *opening)
{
    struct perf_place place = opening->place;
    const struct cores *cores = NULL;
    int result =
        opening->group->specs[0]->kind ? spec_get_cores(&cores) : open_group(opening, NULL);

    for (size_t i = 0; result == 0 && cores && i < cores->count; i++)
        if (place.cpu < 0 || int_list_has(&cores->kinds[i].cpus, place.cpu))
            result = open_group(opening, &cores->kinds[i]);
    if (result == 0 && place.cpu >= 0 && place.pid >= 0 && !place.is_cgroup &&
        opening->meter->counter_count > 0)
        result = open_clock(opening);
    return result;
}

static int open_meter(struct opening *opening, struct meter **meters)
{
    struct target_group *group = opening->group;
    size_t capacity = (group->specs[0]->kind ? CORE_KINDS_MAX : 1) * (group->count + 1) + 1;
    struct target_meter *self = malloc(sizeof *self + capacity * sizeof *self->counters);

    group->failed = 0;
    if (!self)
        return fail_no_memory();
    *self = (struct target_meter){ .meter = { &target_meter_ops, NULL, group->count },
                                   .is_core = group->specs[0]->is_core,
                                   .has_period = group->period > 0,
                                   .starts_on_exec = group->starts_on_exec };
    memcpy(self->meter.terms, group->terms, group->count * sizeof *group->terms);
    opening->meter = self;

    int result = open_groups(opening);
    if (result < 0 || self->counter_count == 0) {
        meters_close(&self->meter, false);
        return result;
    }
    self->meter.next = *meters;
    *meters = &self->meter;
    return 0;
}

int target_group_open(struct target_group *group, struct perf_place place, struct meter **meters)
{
    return open_meter(&(struct opening){ .group = group, .place = place }, meters);
}

int target_group_check_complete(struct target_group *group)
{
    for (group->failed = 0; group->failed < group->count; group->failed++)
        if (!(group->opened & 1U << group->failed) && !group->specs[group->failed]->is_kinds_share)
            return fail(TALLY_EUNSUPPORTED, "none of the cores that are counted has it");
    return 0;
}

/* The kernel accepts a group that fits an empty PMU. Beside the NMI watchdog it may never run. */
static int check_it_runs(struct target_group *group, struct meter *meter)
{
    struct snapshot snapshot;
    int result = meter->ops->start(meter);

    if (result < 0)
        return result;
    result = meter->ops->read(meter, &snapshot);
    meter->ops->stop(meter);
    if (result < 0 || snapshot.clock.origin_ns == 0 ||
        snapshot.clock.lost_ns < snapshot.clock.origin_ns)
        return result;
    group->failed = group->count - 1;
    return refusal_too_few_counters(group->failed);
}

int target_group_try(struct target_group *group)
{
    struct target_group trial = { .count = group->count, .domain = TALLY_DOMAIN_USER };
    struct opening opening = { .group = &trial, .place.cpu = -1, .is_trial = true };
    struct meter *meter = NULL;

    memcpy(trial.specs, group->specs, sizeof trial.specs);

    int result = open_meter(&opening, &meter);
    if (result == 0)
        result = target_group_check_complete(&trial);
    if (result == 0 && meter)
        result = check_it_runs(&trial, meter);
    meters_close(meter, false);
    group->failed = trial.failed;
    return result;
}

void target_group_drop(struct target_group *group, size_t index)
{
    group->count--;
    for (size_t i = index; i < group->count; i++) {
        group->terms[i] = group->terms[i + 1];
        group->specs[i] = group->specs[i + 1];
    }
}
