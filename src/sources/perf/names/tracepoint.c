/* Tracepoints: SUBSYSTEM:NAME[:MODIFIERS]. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text/text.h"
#include "os/files.h"
#include "os/perf/tracefs.h"
#include "sources/perf/names/parsers.h"

enum {
    PATH_SIZE = 2 * NAME_MAX + 8
};

static const char DESCRIPTION[] = "Times that the kernel passed this tracepoint";

/* Enough to tell a tracepoint that cannot be looked up from a mistyped name. */
static bool is_common_subsystem(const char *name)
{
    static const char *const common[] = {
        "block", "compaction", "exceptions",   "ext4",    "filemap", "irq",       "irq_vectors",
        "kmem",  "kvm",        "lock",         "migrate", "net",     "nfs",       "power",
        "rcu",   "sched",      "raw_syscalls", "signal",  "skb",     "syscalls",  "task",
        "tcp",   "timer",      "tlb",          "vmscan",  "xfs",     "workqueue", "writeback",
    };

    for (size_t i = 0; i < LENGTH(common); i++)
        if (text_same(name, common[i]))
            return true;
    return false;
}

static int explain_no_tracefs(int result, const char *subsystem)
{
    if (sys_ran_out(result))
        return fail_errno(-result, "cannot read the list of tracepoints");

    bool is_certain = is_common_subsystem(subsystem);
    const char *lead = is_certain ? "" : "if it is a tracepoint: ";

    if (result == -ENOENT)
        return fail(is_certain ? TALLY_EUNSUPPORTED : TALLY_ENOEVENT,
                    "%stracefs is not mounted; to fix: sudo mount -t tracefs -o mode=755 tracefs "
                    "/sys/kernel/tracing",
                    lead);
    return fail(is_certain ? TALLY_EPERM : TALLY_ENOEVENT,
                "%sthis user may not read tracefs; to fix: sudo chmod -R a+rX /sys/kernel/tracing",
                lead);
}

/* Appends the folder's own spelling of `name` to `path`. */
static int descend(char *path, int events, const char *name)
{
    struct name_list list;
    int result = sys_list_at(&list, events, path);
    const char *found = name_list_find(&list, name);
    size_t used = strlen(path);

    if (found)
        snprintf(path + used, PATH_SIZE - used, "/%s", found);
    else if (result == 0)
        result = -ENOENT;
    name_list_free(&list);
    return result;
}

static int read_id(uint64_t *id, int events, const char *subsystem, const char *name)
{
    char path[PATH_SIZE] = ".";
    char text[32];
    int result = descend(path, events, subsystem);

    if (result == 0)
        result = descend(path, events, name);
    if (result == 0)
        result = descend(path, events, "id");
    if (result == 0)
        result = sys_read_at(text, sizeof text, events, path);
    if (result == 0 && !text_to_u64(text, id))
        result = -ENOENT;
    return result;
}

int tracepoint_parse(char *name, struct parsed_event *parsed)
{
    char *subsystem = spec_skip_perf_prefix(name);
    char *tracepoint = spec_cut(subsystem);
    char *modifiers = spec_cut(tracepoint);
    uint64_t id = 0;

    /* No tracepoint's name is as short as ":uk". */
    if (!tracepoint || strlen(tracepoint) <= 2 || strchr(tracepoint, '='))
        return TALLY_ENOEVENT;

    int events = tracefs_open_events();
    if (events < 0)
        return explain_no_tracefs(events, subsystem);

    int result = read_id(&id, events, subsystem, tracepoint);
    close(events);
    if (result == -EACCES || sys_ran_out(result))
        return explain_no_tracefs(result, subsystem);
    if (result < 0)
        return TALLY_ENOEVENT;

    parsed->spec.attr.type = PERF_TYPE_TRACEPOINT;
    parsed->spec.attr.config = id;
    /* A system call's tracepoints count as user space, so they need no privilege. */
    parsed->spec.level_rule = text_same(subsystem, "syscalls") ? LEVELS_IGNORED : LEVELS_KERNEL;
    parsed->event.kind = TALLY_KIND_TRACEPOINT;
    parsed->event.description = DESCRIPTION;
    return spec_apply_modifiers(&parsed->spec, modifiers);
}

static int list_subsystem(int events, const char *subsystem, tally_event_visitor *visit,
                          void *context)
{
    struct name_list names;
    int result = sys_list_at(&names, events, subsystem);

    if (result < 0)
        return sys_ran_out(result) ? fail_errno(-result, "cannot list tracepoints") : 0;
    for (size_t i = 0; i < names.count && result == 0; i++) {
        char name[PATH_SIZE];

        if (strcmp(names.names[i], "enable") == 0 || strcmp(names.names[i], "filter") == 0)
            continue;
        snprintf(name, sizeof name, "%s:%s", subsystem, names.names[i]);
        result =
            visit(&(struct tally_listed_event){ name, DESCRIPTION, TALLY_KIND_TRACEPOINT, false },
                  context);
    }
    name_list_free(&names);
    return result;
}

int tracepoint_list(tally_event_visitor *visit, void *context)
{
    struct name_list subsystems = { 0 };
    int events = tracefs_open_events();
    int result = events < 0 ? events : sys_list_at(&subsystems, events, ".");

    result = sys_ran_out(result) ? fail_errno(-result, "cannot list tracepoints") : 0;
    /* "ftrace" holds the tracer's own record formats. */
    for (size_t i = 0; i < subsystems.count && result == 0; i++)
        if (strcmp(subsystems.names[i], "ftrace") != 0)
            result = list_subsystem(events, subsystems.names[i], visit, context);
    name_list_free(&subsystems);
    if (events >= 0)
        close(events);
    return result;
}
