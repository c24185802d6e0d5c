/* Counts for people. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/table/numbers.h"
#include "base/text/escape.h"
#include "cli/cli.h"
#include "cli/stat/output.h"
#include "cli/stat/ratios.h"

enum {
    CELL_SIZE = NUMBER_TEXT_SIZE,
    VALUE_WIDTH = 18,
    RATIO_WIDTH = 30,
    NAME_WIDTH_MAX = 48
};

static bool is_time(const struct result *result)
{
    return unit_ns(unit_find(tally_event_unit(result->event))) == 1;
}

static const char *shown_unit(const struct result *result)
{
    return is_time(result) ? "ms" : tally_event_unit(result->event);
}

static void format_value(char *text, const struct result *result)
{
    if (!result_is_measured(result)) {
        snprintf(text, CELL_SIZE, "not counted");
        return;
    }
    if (result->is_estimate)
        *text++ = '~';
    if (is_time(result))
        group_digits(text, result_value(result) / NS_PER_MS, 3);
    else
        group_digits(text, result_value(result), tally_event_scale(result->event) == 1 ? 0 : 3);
}

static void append_spread(char *text, size_t size, const struct series *series)
{
    size_t used = strlen(text);

    if (series->count > 1 && series->mean > 0)
        snprintf(text + used, size - used, "  +- %.2Lf%%",
                 100 * series_deviation(series) / series->mean);
}

struct widths {
    int scope, name, unit;
};

static struct widths measure(const struct results *results)
{
    struct widths widths = { 0 };

    for (const struct result *row = results->items; row < results->items + results->count; row++) {
        widths.scope = MAX(widths.scope, (int)strlen(row->scope));
        widths.name = MAX(widths.name, (int)strnlen(tally_event_name(row->event), NAME_WIDTH_MAX));
        widths.unit = MAX(widths.unit, (int)strlen(shown_unit(row)));
    }
    return widths;
}

static void print_row(FILE *out, const struct results *results, size_t index, struct widths widths)
{
    const struct result *result = &results->items[index];
    char value[CELL_SIZE];
    char ratio[CELL_SIZE];
    char tail[4 * CELL_SIZE];

    format_value(value, result);
    ratio_describe(ratio, sizeof ratio, results, index);
    if (result_is_measured(result) && !ratio[0])
        snprintf(ratio, sizeof ratio, "%s", result_nature(result));
    snprintf(tail, sizeof tail, "  %-*s", RATIO_WIDTH, ratio);
    append_spread(tail, sizeof tail, &result->counts);
    if (result_is_measured(result) && result->running_ns < result->enabled_ns)
        snprintf(tail + strlen(tail), CELL_SIZE, "  (counted %.1f%% of the time)",
                 MIN(100 * result_running(result), 99.9));

    size_t length = strlen(tail);
    while (length > 0 && tail[length - 1] == ' ')
        tail[--length] = '\0';
    write_printable(out, result->scope);
    fprintf(out, "%*s %-*s  %-*s%s\n", VALUE_WIDTH + widths.scope - (int)strlen(result->scope),
            value, widths.unit, shown_unit(result), length ? widths.name : 0,
            tally_event_name(result->event), tail);
}

static bool have_same_note(const struct result *left, const struct result *right)
{
    return strcmp(left->note, right->note) == 0;
}

/* The rows that have a note, without those that only repeat it for another scope. */
static size_t find_noted(const struct result **noted, const struct results *results)
{
    size_t count = 0;

    for (const struct result *row = results->items; row < results->items + results->count; row++) {
        bool is_new = *row->note != '\0';

        for (size_t i = 0; i < count && is_new; i++)
            is_new = noted[i]->event != row->event || !have_same_note(noted[i], row);
        if (is_new)
            noted[count++] = row;
    }
    return count;
}

/* Each note once, under the names of all its events. */
static void print_notes(FILE *out, const struct results *results)
{
    const struct result **noted = must_have(calloc(results->count + 1, sizeof(void *)));
    size_t count = find_noted(noted, results);
    const char *gap = "\n";
    bool has_estimate = false;

    for (size_t i = 0; i < count; i++) {
        if (!noted[i])
            continue;
        fprintf(out, "%s%s", gap, tally_event_name(noted[i]->event));
        for (size_t later = i + 1; later < count; later++) {
            if (noted[later] && have_same_note(noted[i], noted[later])) {
                fprintf(out, ", %s", tally_event_name(noted[later]->event));
                noted[later] = NULL;
            }
        }
        fprintf(out, ":\n    %s\n", noted[i]->note);
        gap = "";
    }
    free(noted);
    for (size_t i = 0; i < results->count; i++)
        has_estimate |= results->items[i].is_estimate && result_is_measured(&results->items[i]);
    if (has_estimate)
        fprintf(out, "%s~ marks an estimate: a count that is scaled up, or known to be inexact.\n",
                gap);
}

static void print_target(FILE *out, const struct stat_options *options)
{
    const struct tally_set_options *set = &options->job.request.set;

    if (set->target == TALLY_TARGET_PROCESS) {
        fprintf(out, "process %d", set->id);
    } else if (set->target == TALLY_TARGET_CGROUP) {
        fputs("cgroup ", out);
        write_printable(out, set->cgroup);
    } else if (set->target == TALLY_TARGET_CPUS) {
        fprintf(out, "%s%s", set->cpus ? "CPUs " : "the whole machine", set->cpus ? set->cpus : "");
    } else {
        for (char **word = options->job.command; *word; word++) {
            fputs(word == options->job.command ? "" : " ", out);
            write_printable(out, *word);
        }
    }
}

void print_table(FILE *out, const struct results *results, const struct stat_options *options)
{
    struct widths widths = measure(results);
    char elapsed[2 * CELL_SIZE];

    fputs("\nCounts for ", out);
    print_target(out, options);
    if (results->rank >= 0)
        fprintf(out, ", rank %d", results->rank);
    if (results->elapsed_ns.count > 1)
        fprintf(out, ", mean of %u runs +- standard deviation", results->elapsed_ns.count);
    if (results->pass_count > 1)
        fprintf(out, ", in %zu passes", results->pass_count);
    fputs(":\n\n", out);
    for (size_t i = 0; i < results->count; i++)
        print_row(out, results, i, widths);

    snprintf(elapsed, sizeof elapsed, "%*.6Lf s elapsed", VALUE_WIDTH + widths.scope,
             results->elapsed_ns.mean / NS_PER_S);
    append_spread(elapsed, sizeof elapsed, &results->elapsed_ns);
    fprintf(out, "\n%s\n", elapsed);
    print_notes(out, results);
}

void print_table_interval(FILE *out, const struct results *results, bool is_first)
{
    struct widths widths = measure(results);
    const char *gap = results->has_scopes ? "  " : "";
    char rank[CELL_SIZE] = "";

    if (results->rank >= 0)
        snprintf(rank, sizeof rank, "rank %-5d", results->rank);
    if (is_first)
        fprintf(out, "%s%10s%s%*s\n", rank, "time (s)", gap, VALUE_WIDTH + widths.scope, "count");
    for (size_t i = 0; i < results->count; i++) {
        if (results->items[i].status < 0)
            continue;
        fprintf(out, "%s%10.3f%s", rank, (double)results->interval_end_ns / NS_PER_S, gap);
        print_row(out, results, i, widths);
    }
}
