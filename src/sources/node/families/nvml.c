/* The family nvml: the sensors of NVIDIA's GPUs, through the library that comes with the driver. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tally/tally.h>

#include "base/guest/loader.h"
#include "base/guest/locks.h"
#include "sources/node/discovery.h"
#include "vendor/nvidia/driver.h"
#include "vendor/nvidia/nvml_abi.h"

static struct nvml_calls nvml;

static const struct library_function functions[] = {
#define CALL(result, member, name, ...) { #name, &nvml.member },
    NVML_CALLS(CALL)
#undef CALL
};

static struct library library = { NULL, functions, LENGTH(functions) };

/* One call of NVML's gives up to four numbers. `variant` is that call's own argument. */
typedef int query(struct nvml_device *device, int variant, unsigned long long *values);

/* For the calls that give one unsigned number, as `value`. */
#define QUERY(name, call)                                                                          \
    static int name(struct nvml_device *device, int variant, unsigned long long *values)           \
    {                                                                                              \
        unsigned value = 0;                                                                        \
        int result = (call);                                                                       \
                                                                                                   \
        (void)variant;                                                                             \
        values[0] = value;                                                                         \
        return result;                                                                             \
    }

QUERY(query_clock, nvml.get_clock(device, variant, &value))
QUERY(query_top_clock, nvml.get_top_clock(device, variant, &value))
QUERY(query_fan, nvml.get_fan_speed(device, &value))
QUERY(query_state, nvml.get_state(device, &value))
QUERY(query_power, nvml.get_power(device, &value))
QUERY(query_temperature, nvml.get_temperature(device, variant, &value))
QUERY(query_limit, nvml.get_limit(device, &value))

static int query_energy(struct nvml_device *device, int variant, unsigned long long *values)
{
    (void)variant;
    return nvml.get_energy(device, values);
}

static int query_limit_range(struct nvml_device *device, int variant, unsigned long long *values)
{
    unsigned lowest = 0, highest = 0;
    int result = nvml.get_limit_range(device, &lowest, &highest);

    (void)variant;
    values[0] = lowest;
    values[1] = highest;
    return result;
}

static int query_rates(struct nvml_device *device, int variant, unsigned long long *values)
{
    struct nvml_rates rates = { 0 };
    int result = nvml.get_rates(device, &rates);

    (void)variant;
    values[0] = rates.gpu;
    values[1] = rates.memory;
    return result;
}

static int query_memory(struct nvml_device *device, int variant, unsigned long long *values)
{
    struct nvml_memory memory = { 0 };
    int result = nvml.get_memory(device, &memory);

    (void)variant;
    memcpy(values, &memory, sizeof memory);
    return result;
}

static int query_errors(struct nvml_device *device, int bits, unsigned long long *values)
{
    struct nvml_errors errors = { 0 };
    int result = nvml.get_errors(device, bits, NVML_SINCE_LOAD, &errors);

    memcpy(values, &errors, sizeof errors);
    return result;
}

static int query_error_total(struct nvml_device *device, int bits, unsigned long long *values)
{
    return nvml.get_error_total(device, bits, NVML_SINCE_LOAD, values);
}

/* The call succeeds even if its field has failed. */
static int query_field(struct nvml_device *device, struct nvml_field field,
                       unsigned long long *values)
{
    int result = nvml.get_fields(device, 1, &field);

    if (result == NVML_OK)
        result = field.result;
    values[0] = field.value.number;
    return result == NVML_OK && field.type != NVML_IS_UNSIGNED ? NVML_UNSUPPORTED : result;
}

static int query_instant_power(struct nvml_device *device, int scope, unsigned long long *values)
{
    return query_field(device, (struct nvml_field){ NVML_INSTANT_POWER, (unsigned)scope }, values);
}

static int query_mean_power(struct nvml_device *device, int scope, unsigned long long *values)
{
    return query_field(device, (struct nvml_field){ NVML_MEAN_POWER, (unsigned)scope }, values);
}

#define ERRORS(name, query, bits, index, text)                                                     \
    {                                                                                              \
        name "_ecc_errors", "", query, bits, index, text ", since the driver was loaded"           \
    }

/* The names and their order are PAPI's. */
static const struct quantity {
    const char *name;
    const char *unit;
    query *query;
    int variant;
    int index; /* among the query's numbers */
    const char *description;
    bool is_alias;
} quantities[] = {
    { "graphics_clock", "MHz", query_clock, 0, 0, "The graphics clock" },
    { "sm_clock", "MHz", query_clock, 1, 0, "The multiprocessors' clock" },
    { "memory_clock", "MHz", query_clock, 2, 0, "The memory's clock" },
    ERRORS("l1_single", query_errors, NVML_SINGLE_BIT, 0, "Corrected errors in level 1 caches"),
    ERRORS("l2_single", query_errors, NVML_SINGLE_BIT, 1, "Corrected errors in the level 2 cache"),
    ERRORS("memory_single", query_errors, NVML_SINGLE_BIT, 2, "Corrected errors in memory"),
    ERRORS("regfile_single", query_errors, NVML_SINGLE_BIT, 3, "Corrected errors in registers"),
    /* PAPI has "1l" for "l1". Both work. */
    ERRORS("1l_double", query_errors, NVML_DOUBLE_BIT, 0, "Uncorrected errors in level 1 caches"),
    { "l1_double_ecc_errors", "", query_errors, NVML_DOUBLE_BIT, 0,
      "Uncorrected errors in level 1 caches", .is_alias = true },
    ERRORS("l2_double", query_errors, NVML_DOUBLE_BIT, 1,
           "Uncorrected errors in the level 2 cache"),
    ERRORS("memory_double", query_errors, NVML_DOUBLE_BIT, 2, "Uncorrected errors in memory"),
    ERRORS("regfile_double", query_errors, NVML_DOUBLE_BIT, 3, "Uncorrected errors in registers"),
    { "fan_speed", "%", query_fan, 0, 0, "The speed that the fan is set to" },
    { "graphics_max_clock", "MHz", query_top_clock, 0, 0, "The highest graphics clock" },
    { "sm_max_clock", "MHz", query_top_clock, 1, 0, "The multiprocessors' highest clock" },
    { "memory_max_clock", "MHz", query_top_clock, 2, 0, "The memory's highest clock" },
    { "total_memory", "bytes", query_memory, 0, 0, "The GPU's memory" },
    { "unallocated_memory", "bytes", query_memory, 0, 1, "How much of it is free" },
    { "allocated_memory", "bytes", query_memory, 0, 2, "How much of it is in use" },
    { "pstate", "", query_state, 0, 0, "The performance state, from 0, the fastest, to 15" },
    { "power", "mW", query_power, 0, 0,
      "Power of the whole board; on newer GPUs, the mean of a second" },
    { "total_energy_consumption", "mJ", query_energy, 0, 0, "Energy used" },
    { "gpu_inst_power", "mW", query_instant_power, NVML_OF_GPU, 0, "The GPU's power just now" },
    { "gpu_memory_avg_power", "mW", query_mean_power, NVML_OF_MEMORY, 0,
      "The memory's power, as the mean of a second" },
    { "temperature", "degrees C", query_temperature, 0, 0, "The chip's temperature" },
    /* PAPI gives both of these the first one's name, so that name finds only the first. */
    ERRORS("total", query_error_total, NVML_SINGLE_BIT, 0, "All corrected errors"),
    ERRORS("total_double", query_error_total, NVML_DOUBLE_BIT, 0, "All uncorrected errors"),
    { "gpu_utilization", "%", query_rates, 0, 0, "The share of recent time in which a kernel ran" },
    { "memory_utilization", "%", query_rates, 0, 1,
      "The share in which memory was read or written" },
    { "power_management_limit", "mW", query_limit, 0, 0, "The power limit" },
    { "power_management_limit_constraint_min", "mW", query_limit_range, 0, 0,
      "The lowest power limit" },
    { "power_management_limit_constraint_max", "mW", query_limit_range, 0, 1,
      "The highest power limit" },
};

static int errno_of(int result)
{
    switch (result) {
    case NVML_OK:
        return 0;
    case NVML_BAD_ARGUMENT:
        return -EINVAL;
    case NVML_UNSUPPORTED:
        return -EOPNOTSUPP;
    case NVML_FORBIDDEN:
        return -EPERM;
    case NVML_LOST:
        return -ENODEV;
    default:
        return -EIO;
    }
}

static int read_quantity(const struct probe *probe, int64_t *raw)
{
    const struct quantity *quantity = &quantities[probe->column];
    unsigned long long values[4] = { 0 };
    int result = quantity->query(probe->device, quantity->variant, values);

    *raw = (int64_t)values[quantity->index];
    return errno_of(result);
}

static int write_limit(const struct probe *probe, int64_t raw)
{
    return raw < 0 || raw > UINT32_MAX ? -ERANGE
                                       : errno_of(nvml.set_limit(probe->device, (unsigned)raw));
}

/* PAPI has the model in each name. The name without it works on any node. */
static void add_device(struct discovery *discovery, unsigned index)
{
    struct nvml_device *device;
    char model[NVML_NAME_SIZE];

    if (nvml.get_device(index, &device) != NVML_OK ||
        nvml.get_name(device, model, sizeof model) != NVML_OK)
        return;
    for (char *space = model; (space = strpbrk(space, " ,/"));)
        *space = '_';
    for (const struct quantity *each = quantities; each < quantities + LENGTH(quantities); each++) {
        struct probe probe = { each->description,
                               each->unit,
                               .is_gauge = each->query != query_energy,
                               .column = (int)(each - quantities),
                               .is_writable = each->query == query_limit,
                               .read = read_quantity,
                               .write = write_limit,
                               .device = device };
        int64_t value;

        if (each->query == query_energy)
            probe.step = (struct step){ 100 * NS_PER_MS, .always_moves = true };
        /* A sensor that this GPU lacks is not listed. Its name still resolves, so that opening it
         * can say why. */
        probe.is_alias = each->is_alias || read_quantity(&probe, &value) < 0;
        discovery_add(discovery, probe, "%s:device_%u:%s", model, index, each->name);
        probe.is_alias = true;
        discovery_add(discovery, probe, "device_%u:%s", index, each->name);
    }
}

/* Returns NULL, or why it failed. */
static const char *load(void)
{
    static char reason[2 * sizeof library.reason];
    const char *chosen = secure_getenv("PAPI_NVML_MAIN");
    bool is_chosen = chosen && *chosen;

    library.soname = is_chosen ? chosen : "libnvidia-ml.so.1";
    if (library_load(&library))
        return NULL;
    if (!is_chosen)
        return driver_explain_absence(&library);
    snprintf(reason, sizeof reason, "PAPI_NVML_MAIN names no usable NVML (%s)", library.reason);
    return reason;
}

/* NVML counts its users, and is never shut down: the program may be one of them. */
static int start_once(void)
{
    static atomic_int result = -1;

    if (result < 0)
        result = nvml.init();
    return result;
}

static void start(void)
{
    lock(LOCK_NODE);

    bool is_loaded = load() == NULL;
    unlock(LOCK_NODE);
    if (is_loaded)
        start_once();
}

static void find(struct discovery *discovery)
{
    const char *failure = load();
    unsigned count = 0;

    if (failure) {
        discovery_explain(discovery, TALLY_EUNSUPPORTED, failure);
        return;
    }

    int result = start_once();
    if (result == NVML_OK)
        result = nvml.get_count(&count);
    if (result != NVML_OK)
        discovery_explain(
            discovery, result == NVML_FORBIDDEN ? TALLY_EPERM : TALLY_EUNSUPPORTED,
            result == NVML_NO_DRIVER
                ? "NVIDIA's driver is not loaded"
                : discovery_text(discovery, "NVML cannot start: %s", nvml.describe(result)));
    for (unsigned i = 0; i < count; i++)
        add_device(discovery, i);
}

static const struct source_traits traits = {
    "nvml", .usual_parts = { ":power", ":gpu_utilization", ":allocated_memory" },
    .has_devices = driver_is_in_kernel
};

const struct family nvml_family = { "nvml", find, "NVIDIA's driver finds no device", start,
                                    .traits = &traits };
