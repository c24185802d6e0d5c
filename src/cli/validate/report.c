#include "cli/validate/report.h"

#include <math.h>
#include <stdio.h>

#include "base/text/json_writer.h"

enum verdict {
    RIGHT,
    OFF,
    DEAD,
    UNCHECKED,
    VERDICT_COUNT
};

static const char *const verdict_names[] = { "right", "off", "dead", "unchecked" };

/* A share of the expected count, or where that is 0, of the turns. */
static double deviation(const struct trial *trial)
{
    return (trial->counted - trial->expected) /
           (trial->expected > 0 ? trial->expected : trial->turns);
}

/* The trial that is farthest out, for its tolerance. NULL if none has a known count. */
static const struct trial *find_worst(const struct finding *finding)
{
    const struct trial *worst = NULL;

    for (size_t i = 0; i < finding->trial_count; i++) {
        const struct trial *trial = &finding->trials[i];

        if (trial->expected >= 0 &&
            (!worst || fabs(deviation(trial)) / trial->kernel->tolerance >
                           fabs(deviation(worst)) / worst->kernel->tolerance))
            worst = trial;
    }
    return worst;
}

static enum verdict judge(const struct finding *finding)
{
    const struct trial *worst = find_worst(finding);
    bool should_count = false;
    bool counts = false;

    for (size_t i = 0; i < finding->trial_count; i++) {
        should_count |= finding->trials[i].expected != 0;
        counts |= finding->trials[i].counted != 0;
    }
    if (should_count && !counts)
        return DEAD;
    if (!worst || !should_count)
        return UNCHECKED;
    return fabs(deviation(worst)) <= worst->kernel->tolerance ? RIGHT : OFF;
}

static void print_details(const struct finding *finding, enum verdict verdict)
{
    const struct trial *worst = find_worst(finding);

    if (verdict == RIGHT)
        printf("within %.2f%%", 100 * fabs(deviation(worst)));
    else if (verdict == DEAD)
        fputs("it stays 0 where it must count", stdout);
    else if (verdict == UNCHECKED)
        fputs(finding->trial_count ? "it counts, but no kernel knows how much it should"
                                   : "no kernel here knows its count",
              stdout);
    else
        printf("by %+.1f%% for %s: %.0f, and not %.0f", 100 * deviation(worst), worst->kernel->name,
               worst->counted, worst->expected);
    if (verdict == OFF && *tally_event_note(finding->event))
        printf(" (%s)", tally_event_note(finding->event));
}

void report_text(const struct finding *findings, size_t count, const char *obstacle)
{
    for (enum verdict verdict = RIGHT; verdict < VERDICT_COUNT; verdict++) {
        for (size_t i = 0; i < count; i++) {
            if (judge(&findings[i]) != verdict)
                continue;
            printf("%-24s %-9s ", tally_event_name(findings[i].event), verdict_names[verdict]);
            print_details(&findings[i], verdict);
            putchar('\n');
        }
    }
    if (*obstacle)
        printf("\nNo preset can be counted here: %s\n", obstacle);
}

static void put_finding(struct json_writer *json, const struct finding *finding)
{
    enum verdict verdict = judge(finding);

    json_begin_object(json, NULL);
    json_put_string(json, "name", tally_event_name(finding->event));
    json_put_string(json, "verdict", verdict_names[verdict]);
    if (verdict == RIGHT || verdict == OFF)
        json_put_formatted(json, "deviation", "%.6Lf", deviation(find_worst(finding)));
    json_begin_array(json, "kernels");
    for (size_t i = 0; i < finding->trial_count; i++) {
        const struct trial *trial = &finding->trials[i];

        json_begin_object(json, NULL);
        json_put_string(json, "name", trial->kernel->name);
        json_put_formatted(json, "counted", "%.0Lf", trial->counted);
        if (trial->expected >= 0)
            json_put_formatted(json, "expected", "%.0Lf", trial->expected);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void report_json(const struct finding *findings, size_t count, const char *obstacle)
{
    struct json_writer json = { stdout, .line_levels = 2, .indent = 1 };

    json_begin_object(&json, NULL);
    json_begin_array(&json, "events");
    for (size_t i = 0; i < count; i++)
        put_finding(&json, &findings[i]);
    json_end_array(&json);
    if (*obstacle)
        json_put_string(&json, "reason", obstacle);
    json_end_object(&json);
    json_finish(&json);
}
