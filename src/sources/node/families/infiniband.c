/* The family infiniband. See the kernel's Documentation/ABI/stable/sysfs-class-infiniband. */
#include <string.h>

#include "base/text/text.h"
#include "sources/node/discovery.h"

#define INFINIBAND "/sys/class/infiniband"

/* A port's standard counters stick at their highest value. The rest have 32 bits, or else 64. */
static uint64_t ceiling_of(const char *counter)
{
    static const struct {
        const char *name;
        unsigned bits;
    } widths[] = {
        { "local_link_integrity_errors", 4 },
        { "excessive_buffer_overrun_errors", 4 },
        { "link_error_recovery", 8 },
        { "link_downed", 8 },
        { "port_xmit_constraint_errors", 8 },
        { "port_rcv_constraint_errors", 8 },
        { "symbol_error", 16 },
        { "port_rcv_errors", 16 },
        { "port_rcv_remote_physical_errors", 16 },
        { "port_rcv_switch_relay_errors", 16 },
        { "port_xmit_discards", 16 },
        { "VL15_dropped", 16 },
    };

    for (size_t i = 0; i < LENGTH(widths); i++)
        if (strcmp(counter, widths[i].name) == 0)
            return (1ULL << widths[i].bits) - 1;
    return UINT32_MAX;
}

static struct probe probe_of(const char *counter)
{
    if (text_after(counter, "port_rcv_data"))
        return (struct probe){ "Data received, counted in words of four bytes", "bytes",
                               .scale = 4 };
    if (text_after(counter, "port_xmit_data"))
        return (struct probe){ "Data sent, counted in words of four bytes", "bytes", .scale = 4 };
    return (struct probe){ "A counter of the port, by the driver's name for it" };
}

/* PAPI has _ext in the names of three standard counters too. Both spellings work for all. */
static void add_standard(struct discovery *discovery, const char *port, const char *folder)
{
    struct name_list counters = discovery_list(discovery, "%s/counters", folder);

    for (size_t i = 0; i < counters.count; i++) {
        const char *name = counters.names[i];
        struct probe probe = probe_of(name);
        bool is_listed_with_ext = probe.scale || strcmp(name, "port_rcv_packets") == 0;

        probe.path = discovery_text(discovery, "%s/counters/%s", folder, name);
        probe.ceiling = ceiling_of(name);
        probe.is_alias = is_listed_with_ext;
        discovery_add(discovery, probe, "%s:%s", port, name);
        probe.is_alias = !is_listed_with_ext;
        if (!sys_exists("%s/hw_counters/%s", folder, name) &&
            !sys_exists("%s/counters_ext/%s", folder, name))
            discovery_add(discovery, probe, "%s_ext:%s", port, name);
    }
}

static void add_extended(struct discovery *discovery, const char *port, const char *port_folder)
{
    bool is_old = sys_exists("%s/counters_ext", port_folder);
    const char *folder =
        discovery_text(discovery, "%s/%s", port_folder, is_old ? "counters_ext" : "hw_counters");
    struct name_list counters = discovery_list(discovery, "%s", folder);

    /* "lifespan" is a setting: for how long the driver keeps what it has read. */
    long lifespan_ms = sys_read_long(0, "%s/lifespan", folder);
    for (size_t i = 0; i < counters.count; i++) {
        const char *name = counters.names[i];
        struct probe probe = probe_of(name);

        probe.step.ns = (uint64_t)lifespan_ms * NS_PER_MS;
        if (strcmp(name, "lifespan") != 0)
            discovery_add_file(discovery, probe, folder, name, "%s_ext:%s", port, name);
    }
}

static void find(struct discovery *discovery)
{
    struct name_list devices = discovery_list(discovery, INFINIBAND);

    for (size_t d = 0; d < devices.count; d++) {
        const char *device = devices.names[d];
        struct name_list ports = discovery_list(discovery, INFINIBAND "/%s/ports", device);

        for (size_t i = 0; i < ports.count; i++) {
            const char *port = discovery_text(discovery, "%s_%s", device, ports.names[i]);
            const char *folder =
                discovery_text(discovery, INFINIBAND "/%s/ports/%s", device, ports.names[i]);

            add_standard(discovery, port, folder);
            add_extended(discovery, port, folder);
        }
    }
}

const struct family infiniband_family = { "infiniband", find,
                                          "the kernel shows no port in " INFINIBAND };
