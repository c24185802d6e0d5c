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
static void print_raw(struct printer *printer, const char *key, const struct papi_node *value)
{
    if (papi_text(value)) {
        printer_text(printer, key, papi_text(value));
        return;
    }
    printer_open(printer, key);
    PAPI_FOR_EACH (at, value)
        print_raw(printer, at->key, at);
    printer_close(printer);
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

static void print_figure(struct printer *printer, const struct papi_node *call,
                         const struct derived_figure *figure)
{
    const struct papi_node *value = papi_member(call, figure->event);

    if (papi_text(value)) {
        printer_decimal(printer, figure->name, figure_at(call, figure, NULL));
        return;
    }
    printer_open(printer, figure->name);
    PAPI_FOR_EACH (at, value)
        printer_decimal(printer, at->key, figure_at(call, figure, at->key));
    printer_close(printer);
}

static void print_derived(struct printer *printer, const char *number, const struct papi_node *call)
{
    const char *name = papi_text(papi_member(call, "name"));

    printer_open(printer, number);
    if (name)
        printer_text(printer, "name", name);
    for (const struct derived_figure *figure = derived_figures; figure->name; figure++)
        if (derived_applies(figure, has_member, call))
            print_figure(printer, call, figure);
    PAPI_FOR_EACH (at, call) {
        const char *key = at->key;

        if (detail_is_measure(key) && !derived_replaces(key, has_member, call))
            print_figure(printer, call, &(struct derived_figure){ key, key, NULL, 1 });
    }
    printer_close(printer);
}

void detail_print(struct printer *printer, const struct papi_node *threads, bool is_derived)
{
    printer_open(printer, "threads");
    PAPI_FOR_EACH (thread, threads) {
        const struct papi_node *calls = papi_member(thread, "regions");

        printer_open(printer, thread->key);
        printer_open(printer, "regions");
        PAPI_FOR_EACH (at, calls)
            (is_derived ? print_derived : print_raw)(printer, at->key, at);
        printer_close(printer);
        printer_close(printer);
    }
    printer_close(printer);
}
