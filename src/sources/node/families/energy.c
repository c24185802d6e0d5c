/* The families rapl and powercap. The files are in the kernel's Documentation/power/powercap. */
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"
#include "os/machine/cpus.h"
#include "os/perf/pmu.h"
#include "sources/node/discovery.h"

#define POWERCAP "/sys/class/powercap"
#define ZONE_PREFIX "intel-rapl:"

/* ---- Zones ---- */

struct zone {
    const char *folder;
    char name[64]; /* such as package-1, core or psys */
    int package;   /* -1 for the platform's */
    int die;
    int subzone; /* or -1 */
    bool is_one_core;
};

typedef void zone_visitor(struct discovery *discovery, const struct zone *zone);

/* On AMD and Hygon the kernel reads the zone "core" from a register of the package's first core. */
static bool core_zone_is_one_core(void)
{
    char vendor[32] = "";

    sys_read_field(vendor, sizeof vendor, "vendor_id", "/proc/cpuinfo");
    return !text_contains(vendor, "GenuineIntel");
}

/* A zone's number says nothing of what it is: psys may come between two packages. */
static bool identify(struct zone *zone, const char *entry, unsigned long number)
{
    char outer[sizeof zone->name];
    char *rest;

    if (sys_read(zone->name, sizeof zone->name, POWERCAP "/%s/name", entry) < 0 ||
        sys_read(outer, sizeof outer, POWERCAP "/" ZONE_PREFIX "%lx/name", number) < 0)
        return false;
    zone->is_one_core = strcmp(zone->name, "core") == 0 && core_zone_is_one_core();
    if (!text_after(outer, "package-")) {
        zone->package = -1;
        return text_after(outer, "psys") && zone->subzone < 0;
    }
    zone->package = (int)strtol(text_after(outer, "package-"), &rest, 10);
    zone->die = text_after(rest, "-die-") ? (int)strtol(text_after(rest, "-die-"), NULL, 10) : 0;
    return true;
}

/* intel-rapl-mmio has the same counters again. AMD's zones are intel-rapl too. */
static void visit_zones(struct discovery *discovery, zone_visitor *visit)
{
    struct name_list entries = discovery_list(discovery, POWERCAP);

    for (size_t i = 0; i < entries.count; i++) {
        const char *numbers = text_after(entries.names[i], ZONE_PREFIX);
        char *rest;

        if (!numbers)
            continue;

        unsigned long number = strtoul(numbers, &rest, 16);
        struct zone zone = { discovery_text(discovery, POWERCAP "/%s", entries.names[i]),
                             .subzone = *rest == ':' ? (int)strtol(rest + 1, NULL, 16) : -1 };
        if (identify(&zone, entries.names[i], number))
            visit(discovery, &zone);
    }
}

/* Graphics that are switched off use no energy. */
static struct step step_of(const char *zone_name)
{
    return (struct step){ RAPL_STEP_NS, .always_moves = strcmp(zone_name, "uncore") != 0 };
}

static struct probe energy_of(const struct zone *zone)
{
    long top = sys_read_long(0, "%s/max_energy_range_uj", zone->folder);

    return (struct probe){ .wrap = { top > 0 ? (uint64_t)top + 1 : 0, (double)top / 1e6 },
                           .step = step_of(zone->name) };
}

/* ---- powercap ---- */

static const struct {
    const char *name;
    const char *file;
    const char *unit;
    const char *description;
} settings[] = {
    { "MAX_ENERGY_RANGE_UJ", "max_energy_range_uj", "uJ", "Where the energy counter wraps around" },
    { "MAX_POWER_A_UW", "constraint_0_max_power_uw", "uW", "The highest long-term limit" },
    { "POWER_LIMIT_A_UW", "constraint_0_power_limit_uw", "uW", "The long-term power limit" },
    { "TIME_WINDOW_A_US", "constraint_0_time_window_us", "us", "The long-term limit's window" },
    { "MAX_POWER_B_UW", "constraint_1_max_power_uw", "uW", "The highest short-term limit" },
    { "POWER_LIMIT_B_UW", "constraint_1_power_limit_uw", "uW", "The short-term power limit" },
    { "TIME_WINDOW_B", "constraint_1_time_window_us", "us", "The short-term limit's window" },
    { "ENABLED", "enabled", "", "Whether the limits apply" },
};

static const char *label_of(struct discovery *discovery, const struct zone *zone)
{
    const char *label = zone->package < 0
                            ? discovery_text(discovery, "PSYS%s", zone->name + strlen("psys"))
                            : discovery_text(discovery, "ZONE%d", zone->package);

    if (zone->die > 0)
        label = discovery_text(discovery, "%s_DIE%d", label, zone->die);
    return zone->subzone < 0 ? label
                             : discovery_text(discovery, "%s_SUBZONE%d", label, zone->subzone);
}

static void add_powercap_zone(struct discovery *discovery, const struct zone *zone)
{
    const char *label = label_of(discovery, zone);
    struct probe energy = energy_of(zone);

    energy.unit = "uJ";
    energy.description = discovery_text(discovery, "Energy used (%s)", zone->name);
    if (zone->is_one_core) {
        energy.description = "Energy used by one core of the package";
        energy.note = "counts one core only, and not all of them";
        energy.step.always_moves = false;
    }
    discovery_add_file(discovery, energy, zone->folder, "energy_uj", "ENERGY_UJ:%s", label);
    for (size_t i = 0; i < LENGTH(settings); i++) {
        struct probe probe = { discovery_text(discovery, "%s (%s)", settings[i].description,
                                              zone->name),
                               settings[i].unit, .is_gauge = true,
                               .is_writable = text_after(settings[i].name, "POWER_LIMIT") };

        discovery_add_file(discovery, probe, zone->folder, settings[i].file, "%s:%s",
                           settings[i].name, label);
    }
}

static void find_powercap(struct discovery *discovery)
{
    visit_zones(discovery, add_powercap_zone);
}

const struct family powercap_family = { "powercap", find_powercap,
                                        "the kernel shows no zone in " POWERCAP
                                        "; a virtual machine has none, and others need the "
                                        "module intel_rapl_msr" };

/* ---- rapl ---- */

static const struct domain {
    const char *name;
    const char *zone;
    const char *perf_event;
    const char *description;
} domains[] = {
    { "PACKAGE", "package-", "energy-pkg", "Energy used by the whole package" },
    { "PP0", "core", "energy-cores", "Energy used by the cores" },
    { "PP1", "uncore", "energy-gpu", "Energy used by the graphics in the package" },
    { "DRAM", "dram", "energy-ram", "Energy used by the memory" },
    { "PSYS", "psys", "energy-psys", "Energy used by the whole platform" },
};

static bool is_platform(const struct domain *domain)
{
    return strcmp(domain->zone, "psys") == 0;
}

/* A package is the sum of its dies, and a name with no package the sum of all. */
static void add_rapl(struct discovery *discovery, struct probe probe, const struct domain *domain,
                     long package)
{
    probe.unit = "nJ";
    probe.description = domain->description;
    discovery_add(discovery, probe, "%s_ENERGY:PACKAGE%ld", domain->name, package);
    probe.description = discovery_text(discovery, "%s, in all packages", domain->description);
    discovery_add(discovery, probe, "%s_ENERGY", domain->name);
}

static void add_rapl_zone(struct discovery *discovery, const struct zone *zone)
{
    struct probe probe = energy_of(zone);

    if (zone->is_one_core)
        return;
    probe.path = discovery_text(discovery, "%s/energy_uj", zone->folder);
    probe.factor = 1000;
    probe.is_second_choice = true;
    for (const struct domain *domain = domains; domain < domains + LENGTH(domains); domain++)
        if (is_platform(domain) ? strcmp(zone->name, "psys") == 0
                                : text_after(zone->name, domain->zone) != NULL)
            add_rapl(discovery, probe, domain, zone->package < 0 ? 0 : zone->package);
}

/* The kernel handles the wrap-around of these counters. The platform's counter is the same on every
 * CPU, so it is read once. */
static void add_rapl_events(struct discovery *discovery, const struct domain *domain,
                            const struct int_list *readers)
{
    struct probe probe = { .perf.type = (uint32_t)sys_read_long(0, PMU_FOLDER "/power/type"),
                           .step = step_of(domain->zone) };
    char terms[64];
    char scale[64];

    sys_read(terms, sizeof terms, PMU_FOLDER "/power/events/%s", domain->perf_event);
    sys_read(scale, sizeof scale, PMU_FOLDER "/power/events/%s.scale", domain->perf_event);
    probe.factor = text_to_double(scale, NULL) * 1e9;
    if (!probe.perf.type || probe.factor <= 0 || !text_after(terms, "event=") ||
        !text_to_u64(text_after(terms, "event="), &probe.perf.config))
        return;
    for (size_t i = 0; i < (is_platform(domain) ? 1 : readers->count); i++) {
        probe.perf.cpu = readers->items[i];
        add_rapl(discovery, probe, domain,
                 sys_read_long(0, "/sys/devices/system/cpu/cpu%d/topology/physical_package_id",
                               probe.perf.cpu));
    }
}

static void find_rapl(struct discovery *discovery)
{
    char text[CPU_LIST_TEXT_MAX];
    struct int_list readers;

    if (sys_read(text, sizeof text, PMU_FOLDER "/power/cpumask") == 0 &&
        cpus_parse(&readers, text) == 0) {
        for (size_t i = 0; i < LENGTH(domains); i++)
            add_rapl_events(discovery, &domains[i], &readers);
        int_list_free(&readers);
    }
    visit_zones(discovery, add_rapl_zone);
}

static const struct source_traits rapl_traits = {
    "rapl", .usual_events = { "rapl:::PACKAGE_ENERGY", "rapl:::DRAM_ENERGY" }
};

const struct family rapl_family = {
    "rapl", find_rapl,
    "the kernel shows neither a PMU named power nor a zone in " POWERCAP "; a virtual machine has "
    "none, and others need the module rapl or intel_rapl_msr",
    .traits = &rapl_traits
};
