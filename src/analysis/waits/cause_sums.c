#include "analysis/waits/cause_sums.h"

#include <stdlib.h>

typedef int comparison(const void *, const void *);

static int compare_names(const void *left, const void *right)
{
    const struct cause_sum *a = left;
    const struct cause_sum *b = right;

    if (a->group != b->group)
        return COMPARE(a->group, b->group);
    if (a->cause.kind != b->cause.kind)
        return COMPARE(a->cause.kind, b->cause.kind);
    return compare_labels(a->cause.name, b->cause.name);
}

bool cause_sums_are_alike(const struct cause_sum *one, const struct cause_sum *other)
{
    return compare_names(one, other) == 0;
}

static int compare_weights(const void *left, const void *right)
{
    const struct cause_sum *a = left;
    const struct cause_sum *b = right;

    if (a->group == b->group && a->weight_ns != b->weight_ns)
        return COMPARE(b->weight_ns, a->weight_ns);
    return compare_names(a, b);
}

static int compare_places(const void *left, const void *right)
{
    const struct location *a = ((const struct cause_sum *)left)->cause.location;
    const struct location *b = ((const struct cause_sum *)right)->cause.location;

    return a && b ? compare_locations(a, b) : COMPARE(a != NULL, b != NULL);
}

static int compare_regions(const void *left, const void *right)
{
    return compare_regions_by_name(((const struct cause_sum *)left)->region,
                                   ((const struct cause_sum *)right)->region);
}

static int compare_ranks(const void *left, const void *right)
{
    return COMPARE(((const struct cause_sum *)left)->rank, ((const struct cause_sum *)right)->rank);
}

/* One of those that are alike and have the most weight together. */
static struct cause_sum find_most(struct cause_sum *sums, size_t count, comparison *compare)
{
    size_t best = 0;
    double best_ns = 0;
    double alike_ns = 0;

    qsort(sums, count, sizeof *sums, compare);
    for (size_t i = 0; i < count; i++) {
        bool is_like_last = i > 0 && compare(&sums[i - 1], &sums[i]) == 0;

        alike_ns = sums[i].weight_ns + (is_like_last ? alike_ns : 0);
        if (alike_ns > best_ns) {
            best = i;
            best_ns = alike_ns;
        }
    }
    return sums[best];
}

void cause_sums_reduce(struct buffer *buffer)
{
    struct cause_sum *sums = BUFFER_ITEMS(buffer, struct cause_sum);
    size_t count = BUFFER_COUNT(buffer, struct cause_sum);
    size_t kept = 0;

    buffer_sort(buffer, sizeof *sums, compare_names);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double weight_ns = 0;

        for (; end < count && compare_names(&sums[first], &sums[end]) == 0; end++)
            weight_ns += sums[end].weight_ns;

        struct cause_sum sum = find_most(sums + first, end - first, compare_places);
        sum.region = find_most(sums + first, end - first, compare_regions).region;
        sum.rank = find_most(sums + first, end - first, compare_ranks).rank;
        sum.weight_ns = weight_ns;
        sums[kept++] = sum;
    }
    buffer->length = kept * sizeof *sums;
    buffer_sort(buffer, sizeof *sums, compare_weights);
}
