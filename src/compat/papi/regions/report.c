/* Writes the regions in the layout of this library's version of PAPI. */
#include "compat/papi/components/values.h"
#include "compat/papi/regions/layout.h"

struct writing {
    struct region_report report;
    long unended_count;
};

int64_t region_report_value(const struct region_report *report,
                            const struct tally_region_reading *reading, int column)
{
    if (column == COLUMN_CYCLES)
        return (int64_t)((double)reading->elapsed_ns * report->cycles_per_ns);
    if (column == COLUMN_REAL_TIME)
        return (int64_t)reading->elapsed_ns;

    const struct tally_event *event = report->settings->events[column];
    const struct component *component = report->settings->components[column];
    int64_t count = reading->counts[column];
    if (count == TALLY_REGION_NO_COUNT || component->scaling != SCALE_TO_WHOLE)
        return count;
    return value_of_count(component, event, count);
}

const char *region_report_column_name(const struct region_report *report, int column)
{
    if (column < 0)
        return column == COLUMN_CYCLES ? "cycles" : "real_time_nsec";
    return tally_event_name(report->settings->events[column]);
}

void region_report_put_read(struct region_report *report, size_t number, int64_t value)
{
    char key[32];

    if (value == TALLY_REGION_NO_COUNT)
        return;
    snprintf(key, sizeof key, "read_%zu", number);
    json_put_quoted_integer(&report->json, key, value);
}

void region_report_put_origin(struct region_report *report)
{
    if (report->origin && report->origin->key)
        json_put_string(&report->json, report->origin->key, report->origin->value);
}

void region_report_put_definitions(struct region_report *report)
{
    const struct region_settings *settings = report->settings;
    struct json_writer *json = &report->json;

    json_begin_object(json, "event_definitions");
    for (size_t i = 0; i < settings->count; i++) {
        const struct tally_event *event = settings->events[i];
        bool is_machine_wide = tally_event_is_machine_wide(event);

        json_begin_object(json, tally_event_name(event));
        json_put_string(json, "component", settings->components[i]->name);
        json_put_string(json, "type",
                        settings->is_instant[i] || tally_event_is_gauge(event) ? "instant"
                                                                               : "delta");
        if (is_machine_wide)
            json_put_string(json, "scope", "machine");
        json_end_object(json);
    }
    json_end_object(json);
}

static int add_region(const struct tally_region *region, void *context)
{
    struct writing *writing = context;
    struct region_report *report = &writing->report;

    if (!region->has_ended) {
        if (writing->unended_count++ == 0 && report->json.out != stdout)
            region_warn("the region '%.100s' never ended, and is left out\n", region->name);
        return 0;
    }

    int result = region_layout()->add(report, region);
    report->thread = region->thread;
    report->region_count++;
    return result < 0 ? result : ferror_unlocked(report->json.out);
}

static void warn_of_gaps(const struct region_report *report, const char *loss)
{
    if (*loss)
        region_warn("the report is incomplete: %s\n", loss);
    if (report->unmeasured_count > 0)
        region_warn("%ld counts were not measured, and are left out\n", report->unmeasured_count);
    for (size_t i = 0; tally_regions_note(i); i++)
        region_warn("%s\n", tally_regions_note(i));
}

long region_report_write(FILE *out, const struct region_settings *settings,
                         const struct region_origin *origin)
{
    struct writing writing = {
        { { out, JSON_ALL_LEVELS, .indent = 2, .is_compact = true }, settings, origin }
    };
    struct region_report *report = &writing.report;
    double cycles = (double)(PAPI_get_real_cyc() - settings->first_cycles);

    /* "cycles" is the wall clock, as PAPI_get_real_cyc() tells it. */
    report->cycles_per_ns = cycles / (double)(PAPI_get_real_nsec() - settings->first_ns + 1);
    flockfile(out);
    json_begin_object(&report->json, NULL);
    region_layout()->begin(report);

    int result = tally_region_log_visit(settings->log, add_region, &writing);
    const char *loss = result == TALLY_ENOMEM ? "out of memory"
                       : result < 0           ? tally_last_error()
                                              : tally_regions_loss();
    region_layout()->end(report);
    if (*loss)
        json_put_string(&report->json, "incomplete", loss);
    json_end_object(&report->json);
    json_finish(&report->json);
    funlockfile(out);
    if (out != stdout)
        warn_of_gaps(report, loss);
    return result < 0 ? result : report->region_count;
}
