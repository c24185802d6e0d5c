/* Linked into a copy of the tally command, this puts a made-up kernel under it.
 *
 * $FAKE_COUNTS has lines of "TYPE CONFIG COUNT RUNNING_MS". A negative count is an errno value to
 * refuse the event with. An event is enabled for 1,000 ms, and by default counts 1,000 in all of
 * them. A group has room for $FAKE_COUNTERS events. The file "opened" gets a line for each event
 * that has counted the target: "TYPE CONFIG cpu=CPU leader=CONFIG". */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake_kernel.h"
#include "support.h"

/* Under a sanitizer, the command's child is a copy that closes the events too. */
static pid_t own_pid;

struct rule {
    long long count, running_ms;
};

static struct rule rule_for(const struct perf_event_attr *attr)
{
    for (char *at = getenv("FAKE_COUNTS"); at && at[strspn(at, " \n")];) {
        unsigned long long type = strtoull(at, &at, 0);
        unsigned long long config = strtoull(at, &at, 0);
        struct rule rule;

        rule.count = strtoll(at, &at, 0);
        rule.running_ms = strtoll(at, &at, 0);
        if (type == attr->type && config == attr->config)
            return rule;
    }
    return (struct rule){ 1000, 1000 };
}

static int on_open(struct fake_event *event)
{
    const char *counters = getenv("FAKE_COUNTERS");
    struct rule rule = rule_for(&event->attr);
    long group_size = 1;

    for (int i = 0; i < fake_event_count; i++)
        group_size += fake_events[i].leader == event->leader && fake_events[i].fd >= 0;
    if (counters && group_size > strtol(counters, NULL, 10))
        return EINVAL;
    event->later = (struct fake_reading){ rule.count, 1000 * MS, rule.running_ms * MS };
    return rule.count < 0 ? (int)-rule.count : 0;
}

static void on_close(const struct fake_event *event)
{
    bool is_trial = event->cpu < 0 && !event->attr.inherit;
    FILE *log =
        fake_was_read(event) && !is_trial && getpid() == own_pid ? fopen("opened", "ae") : NULL;

    if (!log)
        return;
    fprintf(log, "%u %#llx", event->attr.type, event->attr.config);
    if (event->attr.config1 > 2)
        fprintf(log, " config1=%#llx", event->attr.config1);
    if (event->cpu >= 0)
        fprintf(log, " cpu=%d", event->cpu);
    if (&fake_events[event->leader] != event)
        fprintf(log, " leader=%#llx", fake_events[event->leader].attr.config);
    fputc('\n', log);
    fclose(log);
}

__attribute__((constructor)) static void install(void)
{
    own_pid = getpid();
    fake_on_open = on_open;
    fake_on_close = on_close;
    fake_kernel_intercept();
}
