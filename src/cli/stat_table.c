/* Counts for people. */
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "cli/cli.h"
#include "cli/ratios.h"
#include "cli/stat_output.h"

enum {
    CELL_SIZE = 64,
    VALUE_WIDTH = 18,
    RATIO_WIDTH = 30,
    NAME_WIDTH_MAX = 48
};

static void group_digits(char *text, long double value, int decimals)
{
    char plain[CELL_SIZE / 2];

    snprintf(plain, sizeof plain, "%.*Lf", decimals, value);

    size_t digits = strcspn(plain, ".");
    for (const char *at = plain; *at; at++) {
        size_t done = (size_t)(at - plain);

        if (done > 0 && done < digits && (digits - done) % 3 == 0 && at[-1] != '-')
            *text++ = ',';
        *text++ = *at;
    }
    *text = '\0';
}

static bool is_time(const struct result *result)
{
    return strcmp(tally_event_unit(result->event), "ns") == 0;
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

static void print_row(FILE *out, const struct results *results, size_t index)
{
    const struct result *result = &results->items[index];
    char value[CELL_SIZE];
    char ratio[CELL_SIZE];
    char tail[4 * CELL_SIZE];
    int name_width = 0;
    int unit_width = 0;

    for (size_t i = 0; i < results->count; i++) {
        name_width = MAX(name_width, (int)strlen(tally_event_name(results->items[i].event)));
        unit_width = MAX(unit_width, (int)strlen(shown_unit(&results->items[i])));
    }
    format_value(value, result);
    ratio_describe(ratio, sizeof ratio, results, index);
    snprintf(tail, sizeof tail, "  %-*s", RATIO_WIDTH, ratio);
    append_spread(tail, sizeof tail, &result->counts);
    if (result_is_measured(result) && result->running_ns < result->enabled_ns)
        snprintf(tail + strlen(tail), CELL_SIZE, "  (counted %.1f%% of the time)",
                 MIN(100 * result_running(result), 99.9));

    size_t length = strlen(tail);
    while (length > 0 && tail[length - 1] == ' ')
        tail[--length] = '\0';
    fprintf(out, "%*s %-*s  %-*s%s\n", VALUE_WIDTH, value, unit_width, shown_unit(result),
            length ? MIN(name_width, NAME_WIDTH_MAX) : 0, tally_event_name(result->event), tail);
}

static bool has_same_note(const struct results *results, size_t left, size_t right)
{
    return strcmp(result_note(&results->items[left]), result_note(&results->items[right])) == 0;
}

/* Each note once, under the names of all its events. */
static void print_notes(FILE *out, const struct results *results)
{
    const char *gap = "\n";
    bool has_estimate = false;

    for (size_t i = 0; i < results->count; i++) {
        bool is_new = *result_note(&results->items[i]) != '\0';

        has_estimate |= results->items[i].is_estimate && result_is_measured(&results->items[i]);
        for (size_t earlier = 0; earlier < i && is_new; earlier++)
            is_new = !has_same_note(results, earlier, i);
        if (!is_new)
            continue;
        fprintf(out, "%s%s", gap, tally_event_name(results->items[i].event));
        for (size_t later = i + 1; later < results->count; later++)
            if (has_same_note(results, i, later))
                fprintf(out, ", %s", tally_event_name(results->items[later].event));
        fprintf(out, ":\n    %s\n", result_note(&results->items[i]));
        gap = "";
    }
    if (has_estimate)
        fprintf(out, "%s~ marks an estimate: the event was not counted all the time.\n", gap);
}

static void print_target(FILE *out, const struct stat_options *options)
{
    const struct tally_set_options *set = &options->set;

    if (set->target == TALLY_TARGET_PROCESS) {
        fprintf(out, "process %d", set->id);
    } else if (set->target == TALLY_TARGET_CGROUP) {
        fputs("cgroup ", out);
        write_printable(out, set->cgroup);
    } else if (set->target == TALLY_TARGET_CPUS) {
        fprintf(out, "%s%s", set->cpus ? "CPUs " : "the whole machine", set->cpus ? set->cpus : "");
    } else {
        for (char **word = options->command; *word; word++) {
            fputs(word == options->command ? "" : " ", out);
            write_printable(out, *word);
        }
    }
}

void print_table(FILE *out, const struct results *results, const struct stat_options *options)
{
    char elapsed[2 * CELL_SIZE];

    fputs("\nCounts for ", out);
    print_target(out, options);
    if (results->elapsed_ns.count > 1)
        fprintf(out, ", mean of %u runs +- standard deviation", results->elapsed_ns.count);
    fputs(":\n\n", out);
    for (size_t i = 0; i < results->count; i++)
        print_row(out, results, i);

    snprintf(elapsed, sizeof elapsed, "%*.6Lf s elapsed", VALUE_WIDTH,
             results->elapsed_ns.mean / NS_PER_S);
    append_spread(elapsed, sizeof elapsed, &results->elapsed_ns);
    fprintf(out, "\n%s\n", elapsed);
    print_notes(out, results);
}

void print_table_interval(FILE *out, const struct results *results, bool is_first)
{
    if (is_first)
        fprintf(out, "%10s%*s\n", "time (s)", VALUE_WIDTH, "count");
    for (size_t i = 0; i < results->count; i++) {
        if (results->items[i].status < 0)
            continue;
        fprintf(out, "%10.3f", (double)results->interval_end_ns / NS_PER_S);
        print_row(out, results, i);
    }
}
