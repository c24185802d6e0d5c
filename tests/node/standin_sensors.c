/* Stands in for libsensors: two chips of one name, each with a temperature. */
#include <stdlib.h>
#include <string.h>

#include "vendor/sensors/sensors_abi.h"

#pragma GCC visibility push(default)
int sensors_init(FILE *configuration);
void sensors_cleanup(void);
const char *sensors_strerror(int error);
const struct sensors_chip *sensors_get_detected_chips(const struct sensors_chip *match, int *at);
int sensors_snprintf_chip_name(char *name, size_t size, const struct sensors_chip *chip);
const struct sensors_feature *sensors_get_features(const struct sensors_chip *chip, int *at);
const struct sensors_subfeature *sensors_get_all_subfeatures(const struct sensors_chip *chip,
                                                             const struct sensors_feature *feature,
                                                             int *at);
char *sensors_get_label(const struct sensors_chip *chip, const struct sensors_feature *feature);
int sensors_get_value(const struct sensors_chip *chip, int number, double *value);
#pragma GCC visibility pop

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the parameters are the real library's */

struct sensors_chip {
    double degrees;
};

static const struct sensors_chip chips[] = { { 32.3 }, { 70 } };
static int chip_count;

static const struct sensors_feature temperature = { "temp1", 0, 2 };
static const struct sensors_subfeature subfeatures[] = {
    { "temp1_input", 0, 0x200, 0, SENSORS_READABLE },
    { "temp1_alarm", 1, 0x280, 0, SENSORS_READABLE },
    { "temp1_max", 2, 0x201, 0, SENSORS_READABLE }, /* which fails */
    { "temp1_offset", 3, 0x285, 0, 0 },
};

int sensors_init(FILE *configuration)
{
    chip_count = 2;
    return 0;
}

void sensors_cleanup(void)
{
    chip_count = 0;
}

const char *sensors_strerror(int error)
{
    return "Kernel interface error";
}

const struct sensors_chip *sensors_get_detected_chips(const struct sensors_chip *match, int *at)
{
    return *at < chip_count ? &chips[(*at)++] : NULL;
}

int sensors_snprintf_chip_name(char *name, size_t size, const struct sensors_chip *chip)
{
    return snprintf(name, size, "acpitz-acpi-0");
}

const struct sensors_feature *sensors_get_features(const struct sensors_chip *chip, int *at)
{
    return (*at)++ == 0 ? &temperature : NULL;
}

const struct sensors_subfeature *sensors_get_all_subfeatures(const struct sensors_chip *chip,
                                                             const struct sensors_feature *feature,
                                                             int *at)
{
    return *at < 4 ? &subfeatures[(*at)++] : NULL;
}

char *sensors_get_label(const struct sensors_chip *chip, const struct sensors_feature *feature)
{
    return strdup("Core 0");
}

int sensors_get_value(const struct sensors_chip *chip, int number, double *value)
{
    *value = number == 0 ? chip->degrees : 1;
    return number == 2 ? -4 : 0;
}

/* NOLINTEND(misc-unused-parameters) */
