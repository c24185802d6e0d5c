/* The layouts of the regions' report. Each is JSON with numbers as strings. */
#pragma once

#include "base/text/json_writer.h"
#include "compat/papi/regions/regions.h"

/* Two columns come before the events. */
enum {
    COLUMN_CYCLES = -2,
    COLUMN_REAL_TIME = -1
};

struct region_report {
    struct json_writer json;
    const struct region_settings *settings;
    const struct region_origin *origin; /* may be NULL */
    double cycles_per_ns;
    long region_count;
    long unmeasured_count;
    size_t thread; /* of the last region */
};

struct region_layout {
    const char *file_name; /* for printf(), with the rank */

    /* Together they write the members of the report. `add` gets each region that has ended, and
     * returns 0 or an error. */
    void (*begin)(struct region_report *report);
    int (*add)(struct region_report *report, const struct tally_region *region);
    void (*end)(struct region_report *report);
};

/* One entry for each call, and one for each name. */
extern const struct region_layout region_layout_7, region_layout_6;

static inline const struct region_layout *region_layout(void)
{
    return TALLY_PAPI_ABI < 700 ? &region_layout_6 : &region_layout_7;
}

/* TALLY_REGION_NO_COUNT if it was not measured. */
int64_t region_report_value(const struct region_report *report,
                            const struct tally_region_reading *reading, int column);

const char *region_report_column_name(const struct region_report *report, int column);

/* The member "read_NUMBER", unless the value was not measured. */
void region_report_put_read(struct region_report *report, size_t number, int64_t value);

void region_report_put_origin(struct region_report *report);
void region_report_put_definitions(struct region_report *report);
