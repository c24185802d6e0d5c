/* The family lmsensors: sensors with the labels and corrections of libsensors' configuration. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <tally/tally.h>

#include "base/guest/loader.h"
#include "sources/meter.h"
#include "sources/node/discovery.h"
#include "vendor/sensors/sensors_abi.h"

enum {
    CHIP_NAME_MAX = 128,
    COUNTS_PER_UNIT = 1000 /* as in PAPI */
};

static struct {
    SENSORS_CALLS(LIBRARY_MEMBER)
} sensors;

#define FUNCTION(result, member, symbol, ...) { symbol, &sensors.member },
static const struct library_function functions[] = { SENSORS_CALLS(FUNCTION) };

/* Guarded by LOCK_NODE. */
static struct library library = { "libsensors.so.5", functions, LENGTH(functions) };
static bool is_opened_by_tally;
static bool is_initialised;

/* By the type of a feature. */
static const char *const units[] = { "V", "RPM", "degrees C", "W", "J", "A", "%" };

/* The first with this name, or NULL. Chips are not remembered, since a program that loads the
 * library later may free them. */
static const struct sensors_chip *chip_named(const char *wanted)
{
    const struct sensors_chip *chip;
    char name[CHIP_NAME_MAX];

    for (int position = 0; (chip = sensors.next_chip(NULL, &position));)
        if (sensors.name_chip(name, sizeof name, chip) >= 0 && strcmp(name, wanted) == 0)
            break;
    return chip;
}

static int read_sensor(const struct probe *probe, int64_t *raw)
{
    const struct sensors_chip *chip = chip_named(probe->key);
    double value;

    if (!chip)
        return -ENODEV;
    if (sensors.get_value(chip, probe->column, &value) < 0)
        return -ENODATA;

    /* A formula of the configuration may give anything, even NaN. */
    return meter_round_count((uint64_t *)raw, value * COUNTS_PER_UNIT) ? 0 : -ERANGE;
}

static const char *unit_of(const struct sensors_feature *feature,
                           const struct sensors_subfeature *subfeature)
{
    bool has_unit =
        (size_t)feature->type < LENGTH(units) && !(subfeature->type & SENSORS_OTHER_UNIT);

    return has_unit ? units[feature->type] : "";
}

static void add_feature(struct discovery *discovery, const struct sensors_chip *chip,
                        const char *chip_name, const struct sensors_feature *feature)
{
    const struct sensors_subfeature *subfeature;
    char *label = sensors.get_label(chip, feature);

    if (!label)
        return;
    for (char *space = label; (space = strchr(space, ' '));)
        *space = '_';
    for (int position = 0; (subfeature = sensors.next_subfeature(chip, feature, &position));) {
        struct probe probe = {
            .description =
                discovery_text(discovery, "%s of %s, from %s", subfeature->name, label, chip_name),
            .unit = unit_of(feature, subfeature),
            .scale = 1.0 / COUNTS_PER_UNIT,
            .is_gauge = true,
            .key = chip_name,
            .column = subfeature->number,
            .read = read_sensor,
        };

        if (subfeature->flags & SENSORS_READABLE)
            discovery_add(discovery, probe, "%s.%s.%s", chip_name, label, subfeature->name);
    }
    free(label);
}

static bool is_loaded(void)
{
    void *handle = dlopen(library.soname, RTLD_LAZY | RTLD_NOLOAD);

    if (handle)
        dlclose(handle);
    return handle != NULL;
}

/* Returns NULL, or why the library cannot be used. */
static const char *initialise(struct discovery *discovery)
{
    if (is_initialised)
        return NULL;
    /* It has one list of chips, to which a second sensors_init() would add each chip again. */
    if (!is_opened_by_tally && is_loaded())
        return "the program has loaded libsensors itself, which cannot serve two users; coretemp "
               "has the same sensors";

    bool is_usable = library_load(&library);
    is_opened_by_tally = is_usable || library.lacks_function;
    if (!is_usable)
        return discovery_text(discovery, "it needs libsensors (%s); coretemp has the same sensors",
                              library.reason);

    int result = sensors.init(NULL);
    is_initialised = result == 0;
    return is_initialised
               ? NULL
               : discovery_text(discovery, "libsensors cannot start: %s", sensors.strerror(result));
}

static void find(struct discovery *discovery)
{
    const char *obstacle = initialise(discovery);
    const struct sensors_chip *chip;

    if (obstacle) {
        discovery_explain(discovery, TALLY_EUNSUPPORTED, obstacle);
        return;
    }
    for (int position = 0; (chip = sensors.next_chip(NULL, &position));) {
        const struct sensors_feature *feature;
        char name[CHIP_NAME_MAX];

        /* The probes of two chips with one name would be summed. */
        if (sensors.name_chip(name, sizeof name, chip) < 0 || chip_named(name) != chip)
            continue;
        for (int at = 0; (feature = sensors.next_feature(chip, &at));)
            add_feature(discovery, chip, name, feature);
    }
}

const struct family lmsensors_family = { "lmsensors", find,
                                         "libsensors finds no sensor; a virtual machine has none, "
                                         "and on others sensors-detect names the modules to load",
                                         .calls_library = true };
