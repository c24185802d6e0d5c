/* Counts for programs. */
#include <math.h>
#include <stdlib.h>

#include "base/escape.h"
#include "cli/cli.h"
#include "cli/stat/output.h"
#include "report/numbers.h"

/* A share just short of 1 must not be rounded up to it. */
static void print_running(FILE *out, const struct result *result)
{
    print_number(out, floor(result_running(result) * 1e9) / 1e9);
}

static double deviation(const struct result *result)
{
    return series_deviation(&result->counts) * tally_event_scale(result->event);
}

static const char *estimated(const struct result *result)
{
    return result->is_estimate && result_is_measured(result) ? "true" : "false";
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
        print_running(out, result);
        fprintf(out, ",%s,", estimated(result));
        if (result->counts.count > 1)
            print_number(out, deviation(result));
        fputc(',', out);
        print_csv_note(out, result);
        fputc('\n', out);
    }
}

static void print_json_event(FILE *out, const struct result *result)
{
    fputs("{\"name\": ", out);
    write_json_string(out, tally_event_name(result->event));
    if (result->scope[0]) {
        fputs(", \"scope\": ", out);
        write_json_string(out, result->scope);
    }
    if (tally_event_is_machine_wide(result->event))
        fputs(", \"machine_wide\": true", out);
    if (tally_event_is_gauge(result->event))
        fputs(", \"gauge\": true", out);
    fputs(", \"value\": ", out);
    if (result_is_measured(result))
        print_number(out, result_value(result));
    else
        fputs("null", out);
    fputs(", \"unit\": ", out);
    write_json_string(out, tally_event_unit(result->event));
    fputs(", \"running\": ", out);
    print_running(out, result);
    fprintf(out, ", \"estimated\": %s", estimated(result));
    if (result->counts.count > 1) {
        fputs(", \"stddev\": ", out);
        print_number(out, deviation(result));
    }
    if (*result->note) {
        fputs(result_is_measured(result) ? ", \"note\": " : ", \"reason\": ", out);
        write_json_string(out, result->note);
    }
    fputc('}', out);
}

/* One line, so that intervals make a JSON Lines stream. */
void print_json(FILE *out, const struct results *results)
{
    fputs("{\"events\": [", out);
    for (size_t i = 0; i < results->count; i++) {
        fputs(i ? ", " : "", out);
        print_json_event(out, &results->items[i]);
    }
    fprintf(out, "], \"elapsed\": %.9Lf", results->elapsed_ns.mean / NS_PER_S);
    if (results->rank >= 0)
        fprintf(out, ", \"rank\": %d", results->rank);
    if (results->pass_count > 1)
        fprintf(out, ", \"passes\": %zu", results->pass_count);
    if (results->interval_end_ns)
        fprintf(out, ", \"time\": %.6f}\n", end_s(results));
    else
        fprintf(out, ", \"runs\": %u}\n", results->elapsed_ns.count);
}
