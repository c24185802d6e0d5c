/* The families net and stealtime: columns of two tables in procfs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text/text.h"
#include "sources/node/discovery.h"

static void visit_lines(struct discovery *discovery, const char *path,
                        void (*visit)(struct discovery *discovery, char *line))
{
    FILE *file = sys_fopen("%s", path);
    char *line = NULL;
    size_t size;

    while (file && getline(&line, &size, file) > 0)
        visit(discovery, line);
    free(line);
    if (file)
        fclose(file);
}

/* ---- net ---- */

/* Unlike sysfs, it is always of the reader's network namespace. */
#define NET_TABLE "/proc/net/dev"

static const char *const net_columns[][2] = {
    { "rx:bytes", "Bytes received" },
    { "rx:packets", "Packets received" },
    { "rx:errors", "Bad packets received" },
    { "rx:dropped", "Packets received and dropped" },
    { "rx:fifo", "Overruns of the receiver" },
    { "rx:frame", "Frames received with a fault" },
    { "rx:compressed", "Compressed packets received" },
    { "rx:multicast", "Multicast packets received" },
    { "tx:bytes", "Bytes sent" },
    { "tx:packets", "Packets sent" },
    { "tx:errors", "Failures to send" },
    { "tx:dropped", "Packets dropped before they were sent" },
    { "tx:fifo", "Underruns of the sender" },
    { "tx:colls", "Collisions" },
    { "tx:carrier", "Losses of the carrier" },
    { "tx:compressed", "Compressed packets sent" },
};

static void add_interface(struct discovery *discovery, char *line)
{
    char *colon = strchr(line, ':');

    if (!colon)
        return;
    *colon = '\0';

    const char *name = text_trim(line);
    for (size_t i = 0; i < LENGTH(net_columns); i++) {
        struct probe probe = { net_columns[i][1], strstr(net_columns[i][0], "bytes") ? "bytes" : "",
                               .path = NET_TABLE, .key = name, .column = (int)i };
        const char *column = net_columns[i][0];

        discovery_add(discovery, probe, "%s:%s", name, column);
        /* From 7.0.1 on, PAPI cuts the last letter off. */
        probe.is_alias = true;
        discovery_add(discovery, probe, "%s:%.*s", name, (int)strlen(column) - 1, column);
    }
}

static void find_net(struct discovery *discovery)
{
    visit_lines(discovery, NET_TABLE, add_interface);
}

const struct family net_family = { "net", find_net, NET_TABLE " shows no interface" };

/* ---- stealtime ---- */

static void add_cpu(struct discovery *discovery, char *line)
{
    enum {
        STEAL_COLUMN = 7
    };
    const char *number = text_after(line, "cpu");
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    struct probe probe = { "Time that the hypervisor gave to others, in all CPUs",
                           "us",
                           .path = "/proc/stat",
                           .key = line,
                           .column = STEAL_COLUMN,
                           .factor = (double)tick_ns / NS_PER_US,
                           .step.ns = tick_ns };

    if (!number)
        return;
    line[strcspn(line, " ")] = '\0';
    if (!*number) {
        discovery_add(discovery, probe, "TOTAL");
        return;
    }
    /* PAPI counts them from 1. */
    probe.description = discovery_text(discovery, "The same, in the kernel's CPU %s", number);
    discovery_add(discovery, probe, "CPU%ld", strtol(number, NULL, 10) + 1);
}

static void find_stealtime(struct discovery *discovery)
{
    visit_lines(discovery, "/proc/stat", add_cpu);
}

const struct family stealtime_family = { "stealtime", find_stealtime, "/proc/stat cannot be read" };
