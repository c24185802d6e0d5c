/* The report of PAPI 7: an entry for each call, in the order of their beginnings. */
#include "base/text/decimal.h"
#include "compat/papi/machine/hardware.h"
#include "compat/papi/regions/layout.h"

static void begin(struct region_report *report)
{
    struct json_writer *json = &report->json;
    PAPI_hw_info_t cpu = { 0 };
    char version[32];

    hardware_identify(&cpu);
    snprintf(version, sizeof version, "%d.%d.0.0", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION));
    json_put_string(json, "papi_version", version);
    region_report_put_origin(report);
    json_put_string(json, "cpu_info", cpu.model_string);
    json_put_quoted_integer(json, "max_cpu_rate_mhz", cpu.cpu_max_mhz);
    json_put_quoted_integer(json, "min_cpu_rate_mhz", cpu.cpu_min_mhz);
    region_report_put_definitions(report);
    json_begin_object(json, "threads");
}

/* What was not measured is left out, as readers of the file would add a placeholder up. */
static void write_column(struct region_report *report, const struct tally_region *region,
                         int column)
{
    struct json_writer *json = &report->json;
    const char *name = region_report_column_name(report, column);
    int64_t total = region_report_value(report, &region->total, column);

    if (total == TALLY_REGION_NO_COUNT) {
        report->unmeasured_count++;
    } else if (region->read_count == 0) {
        json_put_quoted_integer(json, name, total);
    } else {
        json_begin_object(json, name);
        json_put_quoted_integer(json, "region_value", total);
        for (size_t i = 0; i < region->read_count; i++)
            region_report_put_read(report, i + 1,
                                   region_report_value(report, &region->reads[i], column));
        json_end_object(json);
    }
}

static void begin_numbered_object(struct json_writer *json, size_t number)
{
    char key[DECIMAL_SIZE];

    key[decimal_from_integer(key, (int64_t)number)] = '\0';
    json_begin_object(json, key);
}

static void end_thread(struct region_report *report)
{
    if (report->region_count == 0)
        return;
    json_end_object(&report->json);
    json_end_object(&report->json);
}

static int add(struct region_report *report, const struct tally_region *region)
{
    struct json_writer *json = &report->json;

    if (report->region_count == 0 || region->thread != report->thread) {
        end_thread(report);
        begin_numbered_object(json, region->thread);
        json_begin_object(json, "regions");
    }
    begin_numbered_object(json, region->number);
    json_put_string(json, "name", region->name);
    json_put_quoted_integer(json, "parent_region_id", region->parent);
    for (int column = COLUMN_CYCLES; column < (int)report->settings->count; column++)
        write_column(report, region, column);
    json_end_object(json);
    return 0;
}

static void end(struct region_report *report)
{
    end_thread(report);
    json_end_object(&report->json);
}

const struct region_layout region_layout_7 = { "rank_%06d.json", begin, add, end };
