#include "sources/node/node_source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/guest/locks.h"
#include "base/text/text.h"
#include "sources/node/discovery.h"
#include "sources/node/probe_meter.h"

/* X(NAME) stands for NAME_family. */
#define FAMILIES(X)                                                                                \
    X(rapl)                                                                                        \
    X(powercap)                                                                                    \
    X(coretemp)                                                                                    \
    X(stealtime)                                                                                   \
    X(net)                                                                                         \
    X(infiniband)                                                                                  \
    X(lustre)                                                                                      \
    X(amd_smi)                                                                                     \
    X(rocm_smi)                                                                                    \
    X(nvml)                                                                                        \
    X(lmsensors)

#define DECLARE(name) extern const struct family name##_family;
FAMILIES(DECLARE)

#define ADDRESS(name) &name##_family,
static const struct family *const families[] = { FAMILIES(ADDRESS) };

/* Guarded by LOCK_NODE. A forked child keeps them. */
static struct probe_list probes[LENGTH(families)];

static enum tally_kind kind_of(const struct family *family)
{
    return family->start_library ? TALLY_KIND_GPU : TALLY_KIND_NODE;
}

/* ---- Names ---- */

static const char *family_name(size_t index)
{
    return index < LENGTH(families) ? families[index]->name : NULL;
}

/* Two interfaces may differ in letter case alone, so the exact name comes first. */
static const struct named_probe *find_loosely(const struct probe_list *known, const char *name)
{
    const struct named_probe *found = name_map_get(&known->by_name, name);

    for (const struct named_probe *each = known->first; each && !found; each = each->next)
        if (text_same(each->name, name))
            found = name_map_get(&known->by_name, each->name);
    return found;
}

static int find(const struct named_probe **found, size_t index, const char *name)
{
    int result = 0;

    lock(LOCK_NODE);
    if (!name_map_get(&probes[index].by_name, name))
        result = discovery_run(families[index], &probes[index]);
    *found = find_loosely(&probes[index], name);
    unlock(LOCK_NODE);
    return result;
}

/* If the machine has no probe of the family, any name resolves, and fails when it is opened. */
static int resolve_in(size_t index, const char *name, struct tally_event *event)
{
    const struct family *family = families[index];
    const struct named_probe *found;
    int result = find(&found, index, name);

    *event = (struct tally_event){
        .scale = 1, .kind = kind_of(family), .is_machine_wide = true, .family = family->name
    };
    if (result < 0)
        return source_note_absence(event, result);
    if (!found)
        return fail(TALLY_ENOEVENT, "tally list --source %s shows the names", family->name);
    event->source = &node_source;
    event->detail = &found->probe;
    event->description = found->probe.description;
    event->unit = found->probe.unit;
    event->note = found->probe.note;
    event->scale = found->probe.scale ? found->probe.scale : 1;
    event->is_gauge = found->probe.is_gauge;
    return 0;
}

/* What follows FAMILY:::, or NULL. */
static const char *name_within(const struct family *family, const char *name)
{
    const char *rest = text_after(name, family->name);

    return rest ? text_after(rest, ":::") : NULL;
}

static void prepare(const char *name)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->start_library && name_within(families[i], name))
            families[i]->start_library();
}

static int resolve(const char *name, struct tally_event *event)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        if (name_within(families[i], name))
            return resolve_in(i, name_within(families[i], name), event);
    return TALLY_ENOEVENT;
}

/* The visitor may look names up, so it runs without the lock. */
static int list_family(size_t index, bool may_be_empty, tally_event_visitor *visit, void *context)
{
    const struct family *family = families[index];

    if (family->start_library)
        family->start_library();
    lock(LOCK_NODE);

    int result = discovery_run(family, &probes[index]);
    struct probe_list known = probes[index];
    unlock(LOCK_NODE);
    if (result < 0)
        return may_be_empty && result != TALLY_ESYSTEM ? 0 : result;

    const struct named_probe *named = NULL;
    for (size_t i = 0; i < known.count && result == 0; i++) {
        char name[EVENT_NAME_MAX + 1];

        named = named ? named->next : known.first;
        snprintf(name, sizeof name, "%s:::%s", family->name, named->name);
        if (!named->probe.is_alias)
            result = visit(&(struct tally_listed_event){ name, named->probe.description,
                                                         kind_of(family), .is_machine_wide = true },
                           context);
    }
    return result;
}

static int list(unsigned kinds, tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (size_t i = 0; i < LENGTH(families) && result == 0; i++)
        if (kinds & kind_of(families[i]) && !families[i]->calls_library)
            result = list_family(i, true, visit, context);
    return result;
}

static int list_named(const struct source_listing *listing)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        if (text_same(listing->name, families[i]->name))
            return list_family(i, false, listing->visit, listing->context);
    return TALLY_ENOEVENT;
}

/* ---- Counting ---- */

static int open_choice(struct plan *plan, size_t term, bool is_second_choice)
{
    struct meter *meters = NULL;
    int result = 0;

    for (const struct probe *part = plan->terms[term].event->detail; part && result == 0;
         part = part->next_part)
        if (part->is_second_choice == is_second_choice) {
            result = probe_meter_open(&meters, part, (uint16_t)term);
            plan->terms[term].step = part->step;
        }
    if (result < 0 || !meters) {
        meters_close(meters, false);
        return result < 0 ? result : TALLY_ENOEVENT;
    }
    plan_add(plan, meters);
    return 0;
}

static bool is_read_by_library(const struct tally_event *event)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->name == event->family && families[i]->calls_library)
            return true;
    return event->kind == TALLY_KIND_GPU;
}

static int open_term(struct plan *plan, size_t term)
{
    char first_reason[ERROR_TEXT_MAX];

    if (plan->must_pause && is_read_by_library(plan->terms[term].event))
        return fail(TALLY_EUNSUPPORTED, "its library cannot be called in a signal handler, so "
                                        "the set cannot have overflow");

    int first = open_choice(plan, term, false);
    if (first == 0)
        return 0;
    text_copy(first_reason, sizeof first_reason, tally_last_error());

    int second = open_choice(plan, term, true);
    if (second == 0 || first == TALLY_ENOEVENT)
        return second;
    return second == TALLY_ENOEVENT
               ? first
               : fail(first, "%s; or else: %s", first_reason, tally_last_error());
}

static int write_event(const struct tally_event *event, int64_t count)
{
    const struct probe *probe = event->detail;
    char text[32];

    if (!probe->is_writable)
        return TALLY_EUNSUPPORTED;
    snprintf(text, sizeof text, "%lld\n", (long long)count);

    int result = probe->write ? probe->write(probe, count) : sys_write(text, "%s", probe->path);
    if (result == -EINVAL || result == -ERANGE)
        return fail(TALLY_EINVAL, "the device does not take %lld", (long long)count);
    return result < 0 ? fail_errno(-result, probe->path ? probe->path : "the device") : 0;
}

static const struct source_traits *traits(size_t index)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        if (families[i]->traits && index-- == 0)
            return families[i]->traits;
    return NULL;
}

const struct source node_source = {
    .name = "node",
    .family_name = family_name,
    .resolve = resolve,
    .list = list,
    .prepare = prepare,
    .list_named = list_named,
    .open_term = open_term,
    .traits = traits,
    .write = write_event,
};
