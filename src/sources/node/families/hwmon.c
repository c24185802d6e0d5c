/* The family coretemp. The units are in the kernel's Documentation/hwmon/sysfs-interface.rst. */
#include <string.h>

#include "base/text/text.h"
#include "sources/node/discovery.h"

#define HWMON "/sys/class/hwmon"

static const struct sensor {
    const char *prefix;
    const char *quantity;
    const char *unit;
    double scale;
} sensors[] = {
    { "temp", "Temperature", "degrees C", 1e-3 },
    { "in", "Voltage", "V", 1e-3 },
    { "fan", "Fan speed", "RPM", 1 },
    { "curr", "Current", "A", 1e-3 },
    { "power", "Power", "W", 1e-6 },
    { "energy", "Energy", "J", 1e-6 },
    { "humidity", "Humidity", "%", 1e-3 },
    { "freq", "Frequency", "Hz", 1 },
};

/* Takes names such as temp2_input and power1_average. */
static const struct sensor *sensor_of(const char *file)
{
    for (const struct sensor *sensor = sensors; sensor < sensors + LENGTH(sensors); sensor++) {
        const char *number = text_after(file, sensor->prefix);
        size_t digits = number ? strspn(number, "0123456789") : 0;

        if (digits > 0 &&
            (text_same(number + digits, "_input") || text_same(number + digits, "_average")))
            return sensor;
    }
    return NULL;
}

/* A driver that states no interval is taken to be as quick as RAPL, which most of them read. */
static struct step energy_step(const char *folder)
{
    long interval_ms = sys_read_long(0, "%s/update_interval", folder);

    return (struct step){ interval_ms > 0 ? (uint64_t)interval_ms * NS_PER_MS : RAPL_STEP_NS,
                          .always_moves = true };
}

static void add_chip(struct discovery *discovery, const char *chip, const char *folder)
{
    struct name_list files = discovery_list(discovery, "%s", folder);
    char driver[64];

    sys_read(driver, sizeof driver, "%s/name", folder);
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.names[i];
        const struct sensor *sensor = sensor_of(file);
        char label[64];

        if (!sensor)
            continue;
        sys_read(label, sizeof label, "%s/%.*s_label", folder, (int)strcspn(file, "_"), file);

        struct probe probe = { discovery_text(discovery, "%s, from %s%s%s", sensor->quantity,
                                              driver, *label ? ": " : "", label),
                               sensor->unit, .scale = sensor->scale,
                               .is_gauge = strcmp(sensor->prefix, "energy") != 0 };
        if (!probe.is_gauge)
            probe.step = energy_step(folder);
        discovery_add_file(discovery, probe, folder, file, "%s:%s", chip, file);
    }
}

static void find(struct discovery *discovery)
{
    struct name_list chips = discovery_list(discovery, HWMON);

    /* Older drivers keep their files with the device. */
    for (size_t i = 0; i < chips.count; i++)
        add_chip(discovery, chips.names[i],
                 discovery_text(discovery, HWMON "/%s%s", chips.names[i],
                                sys_exists(HWMON "/%s/name", chips.names[i]) ||
                                        !sys_exists(HWMON "/%s/device/name", chips.names[i])
                                    ? ""
                                    : "/device"));
}

const struct family coretemp_family = { "coretemp", find,
                                        "the kernel shows no sensor in " HWMON
                                        "; a virtual machine has none, and others need a module "
                                        "such as coretemp or k10temp" };
