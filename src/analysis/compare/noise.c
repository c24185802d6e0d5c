#include "analysis/compare/noise.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"

static const double FALSE_ALARM_CHANCE = 0.05;

enum {
    /* With that many repeats, the highest is left out, so that one stall does not hide a change. */
    REPEATS_TO_DROP_ONE = 4
};

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const long double *)left, *(const long double *)right);
}

/* A delay that is left out is known to be as long as the next at least, and counts as that. */
static void sum_delays(struct estimate *estimate, long double *values)
{
    size_t count = estimate->count;
    size_t kept = count - (count >= REPEATS_TO_DROP_ONE);

    qsort(values, count, sizeof *values, compare_numbers);
    for (size_t i = 1; i < count; i++)
        estimate->delay_sum += values[MIN(i, kept - 1)] - values[0];
    estimate->delay_count = kept - 1;
    estimate->lowest.number = values[0];
    estimate->highest = values[count - 1];
}

struct estimate estimate_make(const struct join *join, const struct joined_row *row,
                              const struct measure *measure, struct repeats repeats)
{
    struct estimate estimate = { .count = repeats.count };
    long double *values = must_have(calloc(repeats.count, sizeof *values));
    enum certainty certainty = CELL_EMPTY;
    bool lacks_one = false;

    for (size_t i = 0; i < repeats.count; i++) {
        struct cell cell = joined_cell(join, row, measure, repeats.runs[i]);

        values[i] = cell.number;
        certainty = MAX(certainty, cell.certainty);
        if (cell.certainty != CELL_EMPTY)
            estimate.lowest = cell;
        else
            lacks_one |= row->is_in_run[repeats.runs[i]];
    }
    sum_delays(&estimate, values);
    estimate.lowest.certainty = lacks_one ? CELL_EMPTY : certainty;
    free(values);
    return estimate;
}

struct cell estimate_spread(const struct estimate *estimate)
{
    long double range = estimate->highest - estimate->lowest.number;

    return cell_if(
        estimate->count > 1 && cell_has_value(estimate->lowest),
        number_cell(range > 0 ? range / fabsl(estimate->lowest.number) : 0, STYLE_SHARE));
}

/* With b repeats before, a after, and k delays that add up to S, the lowest after exceeds the
 * lowest before by more than d with the chance b / (a + b) * (1 + a * d / S)^-k, whatever the
 * delays' mean. This solves that for d, with the chance shared among the tests (Bonferroni). */
long double noise_margin(const struct estimate *before, const struct estimate *after,
                         size_t test_count)
{
    size_t delay_count = before->delay_count + after->delay_count;
    double chance = FALSE_ALARM_CHANCE / (double)MAX(test_count, 1);
    double chance_of_higher = (double)before->count / (double)(before->count + after->count);

    if (delay_count == 0)
        return 0;

    double factor = pow(chance_of_higher / chance, 1 / (double)delay_count) - 1;
    return (before->delay_sum + after->delay_sum) * MAX(factor, 0) / after->count;
}
