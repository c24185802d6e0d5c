#include "sources/rusage/rusage_source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/text.h"
#include "os/files.h"
#include "os/own_io.h"
#include "os/tasks.h"
#include "sources/rusage/accounts.h"
#include "sources/rusage/io.h"
#include "sources/target.h"

/* ---- Events ---- */

#define EVENT(which, ...)                                                                          \
    [which] = { __VA_ARGS__, .scale = 1, .kind = TALLY_KIND_SOFTWARE, .source = &rusage_source,    \
                .detail = &(const enum quantity){ which } }

#define IO_PREFIX "io:::"
#define IO_EVENT(which, key, its_unit, text)                                                       \
    [which] = { IO_PREFIX key,                                                                     \
                text,                                                                              \
                .unit = (its_unit),                                                                \
                .scale = 1,                                                                        \
                .kind = TALLY_KIND_NODE,                                                           \
                .family = "io",                                                                    \
                .source = &rusage_source,                                                          \
                .detail = &(const enum quantity){ which } }

#define ACCOUNTING "from the kernel's accounting, since perf_event_open may not count it"
#define ACCOUNTED_FAULTS ACCOUNTING "; includes faults that the kernel takes for the program"

/* The ones with no name are substitutes. */
static const struct tally_event events[QUANTITY_COUNT] = {
    EVENT(QUANTITY_CPU_TIME, .note = ACCOUNTING),
    EVENT(QUANTITY_FAULTS, .note = ACCOUNTED_FAULTS),
    EVENT(QUANTITY_MINOR_FAULTS, .note = ACCOUNTED_FAULTS),
    EVENT(QUANTITY_MAJOR_FAULTS, .note = ACCOUNTED_FAULTS),
    EVENT(QUANTITY_SWITCHES, .note = ACCOUNTING),
    EVENT(QUANTITY_MIGRATIONS, .note = ACCOUNTING),
    EVENT(QUANTITY_USER_TIME, .name = "user_time", .unit = "ns",
          .description = "CPU time in user space, as the kernel's timer tick divides it"),
    EVENT(QUANTITY_SYSTEM_TIME, .name = "system_time", .unit = "ns",
          .description = "CPU time in the kernel, as the kernel's timer tick divides it"),
    EVENT(QUANTITY_WALL_TIME, .name = "duration_time", .unit = "ns",
          .description = "Time on the wall clock"),
    IO_EVENT(QUANTITY_CHARACTERS_READ, "rchar", "bytes",
             "Bytes that read() and its like have given"),
    IO_EVENT(QUANTITY_CHARACTERS_WRITTEN, "wchar", "bytes",
             "Bytes that write() and its like have taken"),
    IO_EVENT(QUANTITY_READ_CALLS, "syscr", "", "Calls of read() and its like"),
    IO_EVENT(QUANTITY_WRITE_CALLS, "syscw", "", "Calls of write() and its like"),
    IO_EVENT(QUANTITY_STORAGE_READ, "read_bytes", "bytes", "Bytes fetched from storage"),
    IO_EVENT(QUANTITY_STORAGE_WRITTEN, "write_bytes", "bytes", "Bytes made due for storage"),
    IO_EVENT(QUANTITY_STORAGE_SPARED, "cancelled_write_bytes", "bytes",
             "Bytes that were due for storage, and were cut off or deleted first"),
};

const char *rusage_io_key(enum quantity quantity)
{
    return events[quantity].name + strlen(IO_PREFIX);
}

const struct tally_event *rusage_substitute(enum quantity quantity)
{
    return quantity == QUANTITY_NONE ? NULL : &events[quantity];
}

static int resolve(const char *name, struct tally_event *event)
{
    /* They are perf's names, and PAPI's users put its prefix on those. */
    if (text_after(name, "perf::"))
        name += strlen("perf::");
    for (size_t i = 0; i < LENGTH(events); i++) {
        if (events[i].name && text_same(name, events[i].name)) {
            *event = events[i];
            return 0;
        }
    }
    return TALLY_ENOEVENT;
}

static int list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (size_t i = 0; i < LENGTH(events) && result == 0; i++)
        if (events[i].name && kinds & events[i].kind)
            result = visit(&(struct tally_listed_event){ events[i].name, events[i].description,
                                                         events[i].kind, false },
                           context);
    return result;
}

static int list_named(const struct source_listing *listing)
{
    return text_same(listing->name, "io") ? list(TALLY_KIND_NODE, listing->visit, listing->context)
                                          : TALLY_ENOEVENT;
}

/* ---- Meters ---- */

struct rusage_meter {
    struct meter meter;
    enum quantity quantity;
    enum tally_target target;
    pid_t id;
    uint64_t start_ticks;
    bool with_children;
    bool had_children; /* they are no part of the target, but cannot be told apart */
    char *cgroup;

    /* All that is left of a task once it has been reaped. */
    uint64_t last_sum;
    uint64_t last_ns;
};

static int check_same_task(const struct rusage_meter *self)
{
    struct task_status status;
    int result = tasks_read_status(&status, self->id, self->id);

    return result == 0 && status.start_ticks != self->start_ticks ? -ESRCH : result;
}

static int read_thread(const struct rusage_meter *self, struct account *account)
{
    if (self->id == own_thread_id())
        return is_io(self->quantity) ? io_thread(account, self->id)
                                     : account_own(account, RUSAGE_THREAD);

    int result = check_same_task(self);
    return result < 0 ? result
                      : (is_io(self->quantity) ? io_thread : account_thread)(account, self->id);
}

static int read_process(const struct rusage_meter *self, struct account *account)
{
    int result = 0;

    if (self->id == getpid() && is_io(self->quantity)) {
        result = self->target == TALLY_TARGET_PROCESS ? io_process(account, self->id)
                                                      : io_reaped(account);
    } else if (self->id == getpid()) {
        if (self->target == TALLY_TARGET_PROCESS)
            result = account_own(account, RUSAGE_SELF);
        if (result == 0 && self->with_children)
            result = account_own(account, RUSAGE_CHILDREN);
    } else {
        result = check_same_task(self);
        if (result == 0)
            result = account_process(account, self->id, self->with_children);
    }
    return result == 0 && self->with_children ? account_descendants(account, self->id) : result;
}

static int read_account(const struct rusage_meter *self, struct account *account)
{
    *account = (struct account){ .quantity = self->quantity, .is_incomplete = self->had_children };
    if (self->quantity == QUANTITY_WALL_TIME) {
        *account = (struct account){ .sum = clock_ns(CLOCK_MONOTONIC) };
        return 0;
    }
    switch (self->target) {
    case TALLY_TARGET_THREAD:
        return read_thread(self, account);
    case TALLY_TARGET_CPUS:
        return account_machine(account);
    case TALLY_TARGET_CGROUP:
        return account_cgroup(account, self->cgroup);
    default:
        return read_process(self, account);
    }
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    GUEST_CALL;
    struct rusage_meter *self = (struct rusage_meter *)meter;
    struct account account;
    int result = read_account(self, &account);

    if (result == 0) {
        self->last_sum = MAX(self->last_sum, account.sum);
        self->last_ns = clock_ns(CLOCK_MONOTONIC);
    } else if (result != -ENOENT && result != -ESRCH && result != -EACCES) {
        return fail_errno(-result, "cannot read the kernel's accounting");
    }
    snapshot->counts[0] = self->last_sum;
    snapshot->clock = (struct page_clock){ .origin_ns = self->last_ns };
    snapshot->is_incomplete = account.is_incomplete;
    snapshot->is_stale = result < 0;
    return 0;
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct rusage_meter *self = (struct rusage_meter *)meter;

    (void)in_forked_child;
    free(self->cgroup);
    free(self);
}

static const struct meter_ops ops = { .read = read_meter, .close = close_meter };

static int count_one(pid_t id, void *count)
{
    (void)id;
    ++*(size_t *)count;
    return 0;
}

/* New threads of a thread are known only as part of its process. */
static int widen_to_process(struct rusage_meter *self)
{
    size_t threads = 0;
    int result = tasks_visit_threads(self->id, count_one, &threads);

    if (result < 0)
        return target_fail_task(result, self->id);
    if (threads > 1)
        return fail(TALLY_EUNSUPPORTED, "the kernel's accounting cannot follow the descendants of "
                                        "one thread among several; count the process");
    self->target = TALLY_TARGET_PROCESS;
    return 0;
}

static int aim_at_task(struct rusage_meter *self, const struct tally_set_options *options)
{
    struct task_status status;
    size_t children = 0;

    self->id = options->target == TALLY_TARGET_THREAD ? own_thread_id() : getpid();
    if (options->id)
        self->id = options->id;
    self->with_children = options->inherit || options->target == TALLY_TARGET_COMMANDS;

    int result = tasks_read_status(&status, self->id, self->id);
    if (result == 0)
        self->start_ticks = status.start_ticks;
    else if (options->id || sys_ran_out(result))
        return target_fail_task(result, self->id);
    if (!self->with_children)
        return 0;

    result = tasks_visit_children(self->id, count_one, &children);
    if (result < 0)
        return target_fail_task(result, self->id);
    self->had_children = children > 0;
    return self->target == TALLY_TARGET_THREAD ? widen_to_process(self) : 0;
}

static int aim(struct rusage_meter *self, const struct tally_set_options *options)
{
    char folder[PATH_MAX];

    if (options->cpus)
        return fail(TALLY_EUNSUPPORTED, "the kernel's accounting does not have it for single CPUs");
    if (options->target == TALLY_TARGET_CPUS)
        return 0;
    if (options->target != TALLY_TARGET_CGROUP)
        return aim_at_task(self, options);

    int result = target_cgroup(folder, sizeof folder, options);
    if (result < 0)
        return result;
    self->cgroup = strdup(folder);
    return self->cgroup ? 0 : fail_no_memory();
}

static int check_readable(const struct rusage_meter *self)
{
    struct account account;
    int result = read_account(self, &account);

    if (result == -ENODATA)
        return fail(TALLY_EUNSUPPORTED, "the kernel's accounting does not have it for this target");
    return result < 0 ? target_fail_task(result, self->id) : 0;
}

static int open_term(struct plan *plan, size_t term)
{
    const struct tally_event *event = plan->terms[term].event;
    struct rusage_meter *self = calloc(1, sizeof *self);

    if (!self)
        return fail_no_memory();
    self->meter = (struct meter){ .ops = &ops, .count = 1, .terms = { (uint16_t)term } };
    self->quantity = *(const enum quantity *)event->detail;
    self->target = plan->options->target;

    if (is_io(self->quantity))
        own_io_begin();

    int result = self->quantity == QUANTITY_WALL_TIME ? 0 : aim(self, plan->options);
    if (result == 0)
        result = check_readable(self);
    if (result < 0) {
        close_meter(&self->meter, false);
        return result;
    }
    plan->terms[term].note = event->note;
    plan_add(plan, &self->meter);
    return 0;
}

static int open_meters(struct plan *plan)
{
    return plan_open_each(plan, &rusage_source, open_term);
}

const struct source rusage_source = {
    .name = "rusage",
    .resolve = resolve,
    .list = list,
    .list_named = list_named,
    .open = open_meters,
};
