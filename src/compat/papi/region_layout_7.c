/* The report of PAPI 7: an entry for each call, in the order of their beginnings. */
#include "base/escape.h"
#include "compat/papi/hardware.h"
#include "compat/papi/region_layout.h"

static void begin(struct region_report *report)
{
    FILE *out = report->out;
    PAPI_hw_info_t cpu = { 0 };

    hardware_identify(&cpu);
    fprintf(out, "  \"papi_version\":\"%d.%d.0.0\",\n", PAPI_VERSION_MAJOR(PAPI_VERSION),
            PAPI_VERSION_MINOR(PAPI_VERSION));
    if (*report->origin)
        fprintf(out, "  %s,\n", report->origin);
    fputs("  \"cpu_info\":", out);
    write_json_string(out, cpu.model_string);
    fprintf(out, ",\n  \"max_cpu_rate_mhz\":\"%d\",\n  \"min_cpu_rate_mhz\":\"%d\",\n",
            cpu.cpu_max_mhz, cpu.cpu_min_mhz);
    region_report_put_definitions(report);
    fputs("  \"threads\":{", out);
}

/* What was not measured is left out, as readers of the file would add a placeholder up. */
static void write_column(struct region_report *report, const struct tally_region *region,
                         int column)
{
    int64_t total = region_report_value(report, &region->total, column);

    if (total == TALLY_REGION_NO_COUNT) {
        report->unmeasured_count++;
        return;
    }
    region_report_put(report, ",\n          ");
    region_report_put_column(report, column);
    region_report_put(report, region->read_count ? ":{\n            \"region_value\":" : ":");
    region_report_put_number(report, total);
    for (size_t i = 0; i < region->read_count; i++) {
        int64_t value = region_report_value(report, &region->reads[i], column);

        if (value == TALLY_REGION_NO_COUNT)
            continue;
        fprintf(report->out, ",\n            \"read_%zu\":", i + 1);
        region_report_put_number(report, value);
    }
    if (region->read_count)
        region_report_put(report, "\n          }");
}

static int add(struct region_report *report, const struct tally_region *region)
{
    if (report->region_count == 0 || region->thread != report->thread)
        fprintf(report->out, "%s\n    \"%zu\":{\n      \"regions\":{\n        ",
                report->region_count ? "\n      }\n    }," : "", region->thread);
    else
        region_report_put(report, ",\n        ");
    region_report_put_number(report, (int64_t)region->number);
    region_report_put(report, ":{\n          \"name\":");
    write_json_string(report->out, region->name);
    region_report_put(report, ",\n          \"parent_region_id\":");
    region_report_put_number(report, region->parent);
    for (int column = COLUMN_CYCLES; column < (int)report->settings->count; column++)
        write_column(report, region, column);
    region_report_put(report, "\n        }");
    return 0;
}

static void end(struct region_report *report)
{
    region_report_put(report, report->region_count ? "\n      }\n    }\n  }" : "\n  }");
}

const struct region_layout region_layout_7 = { "rank_%06d.json", begin, add, end };
