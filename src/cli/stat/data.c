/* Counts for programs. */
#include <math.h>
#include <stdlib.h>

#include "analysis/table/numbers.h"
#include "base/text/escape.h"
#include "base/text/json_writer.h"
#include "cli/cli.h"
#include "cli/stat/output.h"

/* A share just short of 1 must not be rounded up to it. */
static double running(const struct result *result)
{
    return floor(result_running(result) * 1e9) / 1e9;
}

static double deviation(const struct result *result)
{
    return series_deviation(&result->counts) * tally_event_scale(result->event);
}

static bool is_estimated(const struct result *result)
{
    return result->is_estimate && result_is_measured(result);
}

static double end_s(const struct results *results)
{
    return (double)results->interval_end_ns / NS_PER_S;
}

static void print_csv_note(FILE *out, const struct result *result)
{
    const char *nature = result_is_measured(result) ? result_nature(result) : "";
    char *note = must_format("%s%s%s", nature, *nature && *result->note ? "; " : "", result->note);

    write_csv_field(out, note);
    free(note);
}

void print_csv(FILE *out, const struct results *results, bool is_first)
{
    if (is_first)
        fprintf(out, "%s%s%sname,value,unit,running,estimated,stddev,note\n",
                results->rank >= 0 ? "rank," : "", results->interval_end_ns ? "time," : "",
                results->has_scopes ? "scope," : "");
    for (size_t i = 0; i < results->count; i++) {
        const struct result *result = &results->items[i];

        if (results->rank >= 0)
            fprintf(out, "%d,", results->rank);
        if (results->interval_end_ns)
            fprintf(out, "%.6f,", end_s(results));
        if (results->has_scopes) {
            write_csv_field(out, result->scope);
            fputc(',', out);
        }
        write_csv_field(out, tally_event_name(result->event));
        fputc(',', out);
        if (result_is_measured(result))
            print_number(out, result_value(result));
        fputc(',', out);
        write_csv_field(out, tally_event_unit(result->event));
        fputc(',', out);
        print_number(out, running(result));
        fputs(is_estimated(result) ? ",true," : ",false,", out);
        if (result->counts.count > 1)
            print_number(out, deviation(result));
        fputc(',', out);
        print_csv_note(out, result);
        fputc('\n', out);
    }
}

static void put_event(struct json_writer *json, const struct result *result)
{
    json_begin_object(json, NULL);
    json_put_string(json, "name", tally_event_name(result->event));
    if (result->scope[0])
        json_put_string(json, "scope", result->scope);
    if (tally_event_is_machine_wide(result->event))
        json_put_bool(json, "machine_wide", true);
    if (tally_event_is_gauge(result->event))
        json_put_bool(json, "gauge", true);
    if (result_is_measured(result))
        json_put_number(json, "value", result_value(result));
    else
        json_put_null(json, "value");
    json_put_string(json, "unit", tally_event_unit(result->event));
    json_put_number(json, "running", running(result));
    json_put_bool(json, "estimated", is_estimated(result));
    if (result->counts.count > 1)
        json_put_number(json, "stddev", deviation(result));
    if (*result->note)
        json_put_string(json, result_is_measured(result) ? "note" : "reason", result->note);
    json_end_object(json);
}

/* One line, so that intervals make a JSON Lines stream. */
void print_json(FILE *out, const struct results *results)
{
    struct json_writer json = { out };

    json_begin_object(&json, NULL);
    json_begin_array(&json, "events");
    for (size_t i = 0; i < results->count; i++)
        put_event(&json, &results->items[i]);
    json_end_array(&json);
    json_put_formatted(&json, "elapsed", "%.9Lf", results->elapsed_ns.mean / NS_PER_S);
    if (results->rank >= 0)
        json_put_integer(&json, "rank", results->rank);
    if (results->pass_count > 1)
        json_put_number(&json, "passes", results->pass_count);
    if (results->interval_end_ns)
        json_put_formatted(&json, "time", "%.6Lf", end_s(results));
    else
        json_put_integer(&json, "runs", results->elapsed_ns.count);
    json_end_object(&json);
    json_finish(&json);
}
