#include "compat/papi_tools/hl_writer/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"
#include "compat/papi_tools/hl_writer/derived.h"
#include "compat/papi_tools/hl_writer/detail.h"
#include "trace/read/papi/report_file.h"

struct measure {
    char *name;
    bool adds_up;
    struct buffer values; /* int64_t: one for each call that has it */
};

struct region_summary {
    char *name;
    size_t calls;
    size_t rank_count, thread_count;
    size_t last_rank, last_thread; /* numbered from 1 */
    struct buffer measures;        /* struct measure */
};

/* ---- Gathering ---- */

static struct measure *find_measure(const struct region_summary *region, const char *name)
{
    BUFFER_FOR_EACH (struct measure, measure, &region->measures)
        if (strcmp(measure->name, name) == 0)
            return measure;
    return NULL;
}

/* A gauge cannot be summed. Nor can a machine-wide event, which every thread of a machine has
 * counted. Times have no entry among the definitions. */
static bool adds_up(const char *name, const struct papi_node *definition)
{
    return !papi_file_has_text(definition, "type", "instant") &&
           !papi_file_is_machine_wide(name, definition) &&
           (!papi_member(definition, "component") ||
            papi_file_has_text(definition, "component", "perf_event"));
}

static struct region_summary *region_of(struct summary *summary, const char *name)
{
    struct region_summary *region = name_map_get(&summary->by_name, name);

    if (region)
        return region;
    region = must_have(calloc(1, sizeof *region));
    region->name = must_have(strdup(name));
    if (!name_map_put(&summary->by_name, region->name, region))
        exit_for_lack_of_memory();
    BUFFER_ADD(&summary->regions, struct region_summary *, region);
    return region;
}

static void add_call(struct summary *summary, const struct papi_node *call,
                     const struct papi_node *definitions)
{
    const char *name = papi_text(papi_member(call, "name"));
    struct region_summary *region = region_of(summary, name ? name : "unknown");

    region->calls++;
    region->rank_count += region->last_rank != summary->rank_count;
    region->thread_count += region->last_thread != summary->thread_count;
    region->last_rank = summary->rank_count;
    region->last_thread = summary->thread_count;
    PAPI_FOR_EACH (at, call) {
        const char *key = at->key;
        int64_t value;

        if (!detail_is_measure(key) || !papi_file_number(at, &value))
            continue;
        if (!find_measure(region, key))
            BUFFER_ADD(&region->measures, struct measure, must_have(strdup(key)),
                       adds_up(key, papi_member(definitions, key)));
        BUFFER_ADD(&find_measure(region, key)->values, int64_t, value);
    }
}

void summary_add(struct summary *summary, const struct papi_node *root)
{
    const struct papi_node *threads = papi_member(root, "threads");

    summary->rank_count++;
    PAPI_FOR_EACH (thread, threads) {
        const struct papi_node *calls = papi_member(thread, "regions");

        summary->thread_count++;
        PAPI_FOR_EACH (at, calls)
            add_call(summary, at, papi_member(root, "event_definitions"));
    }
}

/* ---- Printing ---- */

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* No number if a call lacks its value. */
static long double total_of(const struct region_summary *region, const char *name)
{
    const struct measure *measure = find_measure(region, name);
    long double total = 0;

    BUFFER_FOR_EACH (const int64_t, value, &measure->values)
        total += *value;
    return BUFFER_COUNT(&measure->values, int64_t) == region->calls &&
                   (measure->adds_up || region->calls == 1)
               ? total
               : NAN;
}

static void print_measure(struct json_writer *json, const struct region_summary *region,
                          const struct measure *measure)
{
    const int64_t *values = BUFFER_ITEMS(&measure->values, int64_t);
    size_t count = BUFFER_COUNT(&measure->values, int64_t);
    size_t middle = count / 2;

    if (region->calls == 1) {
        printer_whole(json, measure->name, *values);
        return;
    }
    json_begin_object(json, measure->name);
    if (measure->adds_up)
        printer_whole(json, "total", total_of(region, measure->name));
    printer_whole(json, "min", values[0]);
    if (count % 2)
        printer_whole(json, "median", values[middle]);
    else
        printer_decimal(json, "median", ((long double)values[middle - 1] + values[middle]) / 2);
    printer_whole(json, "max", values[count - 1]);
    json_end_object(json);
}

static bool has_measure(const void *region, const char *name)
{
    return find_measure(region, name);
}

/* The time is that of the longest call. The other figures are of the sums. */
static void print_figures(struct json_writer *json, const struct region_summary *region)
{
    for (const struct derived_figure *figure = derived_figures; figure->name; figure++) {
        if (!derived_applies(figure, has_measure, region))
            continue;

        const struct buffer *values = &find_measure(region, figure->event)->values;
        int64_t highest = BUFFER_ITEMS(values, int64_t)[BUFFER_COUNT(values, int64_t) - 1];
        long double value = figure == derived_figures ? highest : total_of(region, figure->event);
        long double divisor = figure->divisor ? total_of(region, figure->divisor) : 1;
        printer_decimal(json, figure->name, figure->scale * value / divisor);
    }
}

static void print_region(struct json_writer *json, struct region_summary *region, bool is_derived)
{
    size_t threads_per_rank = region->thread_count / region->rank_count;

    BUFFER_FOR_EACH (struct measure, measure, &region->measures)
        buffer_sort(&measure->values, sizeof(int64_t), compare_values);
    json_begin_object(json, region->name);
    printer_whole(json, is_derived ? "Region count" : "region_count", region->calls);
    if (is_derived)
        print_figures(json, region);
    BUFFER_FOR_EACH (const struct measure, measure, &region->measures)
        if (!is_derived || !derived_replaces(measure->name, has_measure, region))
            print_measure(json, region, measure);
    if (region->thread_count > 1) {
        printer_whole(json, "Number of ranks", region->rank_count);
        printer_whole(json, "Number of threads per rank", threads_per_rank);
    }
    json_end_object(json);
}

void summary_print(struct json_writer *json, struct summary *summary, bool is_derived)
{
    BUFFER_FOR_EACH (struct region_summary *, region, &summary->regions)
        print_region(json, *region, is_derived);
}

void summary_free(struct summary *summary)
{
    BUFFER_FOR_EACH (struct region_summary *, region, &summary->regions) {
        BUFFER_FOR_EACH (struct measure, measure, &(*region)->measures) {
            buffer_free(&measure->values);
            free(measure->name);
        }
        buffer_free(&(*region)->measures);
        free((*region)->name);
        free(*region);
    }
    buffer_free(&summary->regions);
    name_map_free(&summary->by_name);
}
