#include "compat/papi_tools/hl_writer/detail.h"

#include <math.h>
#include <string.h>

#include "compat/papi_tools/hl_writer/derived.h"
#include "trace/read/papi/report_file.h"

bool detail_is_measure(const char *key)
{
    return strcmp(key, "name") != 0 && strcmp(key, "parent_region_id") != 0;
}

/* The files have only texts and objects. */
static void print_raw(struct json_writer *json, const char *key, const struct papi_node *value)
{
    if (papi_text(value)) {
        json_put_string(json, key, papi_text(value));
        return;
    }
    json_begin_object(json, key);
    PAPI_FOR_EACH (at, value)
        print_raw(json, at->key, at);
    json_end_object(json);
}

static bool has_member(const void *call, const char *name)
{
    return papi_member(call, name);
}

/* `reading` is NULL for a call that was never read. */
static long double number_at(const struct papi_node *call, const char *event, const char *reading)
{
    const struct papi_node *value = papi_member(call, event);
    int64_t number;

    return papi_file_number(reading ? papi_member(value, reading) : value, &number)
               ? (long double)number
               : NAN;
}

static long double figure_at(const struct papi_node *call, const struct derived_figure *figure,
                             const char *reading)
{
    long double divisor = figure->divisor ? number_at(call, figure->divisor, reading) : 1;

    return figure->scale * number_at(call, figure->event, reading) / divisor;
}

static void print_figure(struct json_writer *json, const struct papi_node *call,
                         const struct derived_figure *figure)
{
    const struct papi_node *value = papi_member(call, figure->event);

    if (papi_text(value)) {
        printer_decimal(json, figure->name, figure_at(call, figure, NULL));
        return;
    }
    json_begin_object(json, figure->name);
    PAPI_FOR_EACH (at, value)
        printer_decimal(json, at->key, figure_at(call, figure, at->key));
    json_end_object(json);
}

static void print_derived(struct json_writer *json, const char *number,
                          const struct papi_node *call)
{
    const char *name = papi_text(papi_member(call, "name"));

    json_begin_object(json, number);
    if (name)
        json_put_string(json, "name", name);
    for (const struct derived_figure *figure = derived_figures; figure->name; figure++)
        if (derived_applies(figure, has_member, call))
            print_figure(json, call, figure);
    PAPI_FOR_EACH (at, call) {
        const char *key = at->key;

        if (detail_is_measure(key) && !derived_replaces(key, has_member, call))
            print_figure(json, call, &(struct derived_figure){ key, key, NULL, 1 });
    }
    json_end_object(json);
}

void detail_print(struct json_writer *json, const struct papi_node *threads, bool is_derived)
{
    json_begin_object(json, "threads");
    PAPI_FOR_EACH (thread, threads) {
        const struct papi_node *calls = papi_member(thread, "regions");

        json_begin_object(json, thread->key);
        json_begin_object(json, "regions");
        PAPI_FOR_EACH (at, calls)
            (is_derived ? print_derived : print_raw)(json, at->key, at);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_object(json);
}
