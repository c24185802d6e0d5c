/* The environment's settings for regions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/text/names.h"
#include "base/text/text.h"
#include "compat/papi/components/table.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/codes.h"
#include "compat/papi/regions/regions.h"
#include "recorder/variables.h"

/* Of each row, the first that can be counted. */
static const char *const default_events[][3] = {
    { "perf::TASK-CLOCK" },
    { "PAPI_TOT_INS" },
    { "PAPI_TOT_CYC" },
    { "PAPI_FP_INS", "PAPI_VEC_SP", "PAPI_VEC_DP" },
    { "PAPI_FP_OPS", "PAPI_SP_OPS", "PAPI_DP_OPS" },
};

bool region_setting_is_on(const char *name)
{
    const char *value = getenv(name);

    return value && *value && strcmp(value, "0") != 0;
}

static int try_add(struct region_settings *settings, const char *name, bool is_instant)
{
    struct tally_set_options options = { sizeof options,
                                         .exact = !region_setting_is_on("PAPI_MULTIPLEX") };
    struct coded_event found = { 0 };
    struct tally_set *trial;
    int result = codes_of_name(&found.code, name);

    if (result < 0 || (result = codes_look_up(&found, found.code)) < 0)
        return result;
    for (size_t i = 0; i < settings->count; i++)
        if (settings->events[i] == found.event)
            return PAPI_OK;
    settings->events[settings->count] = found.event;
    result = tally_set_open_events(&trial, settings->events, settings->count + 1, &options);
    if (result < 0)
        return papi_fail_native(result);
    tally_set_close(trial);
    settings->components[settings->count] = components[component_of_event(
        tally_event_name(found.event), tally_event_is_machine_wide(found.event))];
    settings->is_instant[settings->count++] = is_instant;
    return PAPI_OK;
}

/* Cuts "=instant" or "=delta" off. Modifiers have equals signs too. */
static bool take_suffix(char *name, const char *suffix)
{
    char *equals = strrchr(name, '=');

    if (!equals || !text_same(equals + 1 + strspn(equals + 1, " \t"), suffix))
        return false;
    *equals = '\0';
    return true;
}

static bool is_shortage(int result)
{
    return result == PAPI_ENOMEM || result == PAPI_ESYS;
}

static int add_requested(struct region_settings *settings, char *list)
{
    size_t taken = 0;

    for (char *name; (name = names_take(&list));) {
        if (taken++ == SET_EVENTS_MAX) {
            region_warn("PAPI_EVENTS has over %d names; those from '" NAME_FORMAT
                        "' on are left out\n",
                        SET_EVENTS_MAX, name);
            break;
        }

        bool is_instant = !take_suffix(name, "delta") && take_suffix(name, "instant");
        int result = try_add(settings, text_trim(name), is_instant);

        if (is_shortage(result))
            return result;
        if (result < 0)
            region_warn("%s%s\n", papi_last_detail(),
                        result == PAPI_ECNFLCT ? "; PAPI_MULTIPLEX=1 turns that on" : "");
    }
    return PAPI_OK;
}

static int add_defaults(struct region_settings *settings)
{
    for (size_t row = 0; row < LENGTH(default_events); row++) {
        int result = PAPI_ENOEVNT;

        for (size_t i = 0; i < LENGTH(*default_events) && default_events[row][i] && result < 0; i++)
            if (is_shortage(result = try_add(settings, default_events[row][i], false)))
                return result;
    }
    return PAPI_OK;
}

static int choose_events(struct region_settings *settings)
{
    const char *setting = getenv("PAPI_EVENTS");

    /* PAPI's defaults would take the counters that a recording needs. */
    if (!setting)
        setting = secure_getenv(RECORDING_EVENTS_VARIABLE);
    if (!setting || !*setting)
        setting = secure_getenv(RECORDING_DEFAULTS_VARIABLE);

    char *copy = strdup(setting ? setting : "");

    if (!copy)
        return papi_fail_no_memory();

    char *list = text_trim(copy);
    bool wants_none = text_same(list, "NONE");
    int result = wants_none ? PAPI_OK : add_requested(settings, list);

    if (result == PAPI_OK && settings->count == 0 && !wants_none)
        result = add_defaults(settings);
    free(copy);
    return result;
}

static int make_folder(struct region_settings *settings)
{
    const char *setting = secure_getenv("PAPI_OUTPUT_DIRECTORY");
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/", setting && *setting ? setting : ".");
    if (!make_folders(path) || !realpath(path, settings->folder) ||
        access(settings->folder, W_OK) < 0)
        return papi_fail(PAPI_ESYS, "cannot write to %.200s: %s; set PAPI_OUTPUT_DIRECTORY", path,
                         strerror(errno));
    return PAPI_OK;
}

/* The program may already have chosen events for regions through Tally's API. Those come first. */
static int open_log(struct region_settings *settings, const struct tally_region_options *options)
{
    for (;;) {
        int result =
            tally_region_log_open(&settings->log, settings->events, settings->count, options);

        if (result != TALLY_ECOUNTERS || settings->count == 0)
            return result < 0 ? papi_fail_native(result) : PAPI_OK;
        region_warn("'" NAME_FORMAT "' does not fit beside the events that regions count already\n",
                    tally_event_name(settings->events[--settings->count]));
    }
}

int region_settings_apply(struct region_settings *settings)
{
    static bool has_warned;
    struct tally_region_options options = { sizeof options, settings->is_instant, settings->folder,
                                            !region_setting_is_on("PAPI_MULTIPLEX") };

    /* The report then goes to standard output. */
    papi_begin_quiet();
    if (make_folder(settings) < 0) {
        if (!has_warned)
            region_warn("%s\n", papi_last_detail());
        has_warned = true;
        settings->folder[0] = '\0';
        options.spill_folder = NULL;
    }
    settings->count = 0;

    int result = choose_events(settings);
    papi_end_quiet();
    if (result < 0)
        return papi_fail(result, "%s", papi_last_detail());
    if ((result = open_log(settings, &options)) < 0)
        return result;
    for (size_t i = 0; i < settings->count && region_setting_is_on("PAPI_HL_VERBOSE"); i++)
        printf("%s  %s\n", i ? "" : "PAPI-HL Info: Regions count these events:\n",
               tally_event_name(settings->events[i]));
    settings->first_ns = PAPI_get_real_nsec();
    settings->first_cycles = PAPI_get_real_cyc();
    return PAPI_OK;
}
