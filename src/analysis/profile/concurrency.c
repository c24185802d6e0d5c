#include "analysis/profile/concurrency.h"

#include <sys/param.h>

static int compare_spans(const void *left, const void *right)
{
    const struct usage_span *a = left;
    const struct usage_span *b = right;
    int order = COMPARE((uintptr_t)a->usage->kind, (uintptr_t)b->usage->kind);

    return order ? order : COMPARE(a->first_ns, b->first_ns);
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* The spans are in the order of their beginnings. `ends` has their ends, in any order. */
static uint32_t most_at_once(const struct usage_span *spans, struct buffer *ends)
{
    size_t ended = 0;
    size_t most = 1;

    buffer_sort(ends, sizeof(int64_t), compare_times);
    for (size_t begun = 1; begun <= BUFFER_COUNT(ends, int64_t); begun++) {
        while (ended < begun && BUFFER_ITEMS(ends, int64_t)[ended] <= spans[begun - 1].first_ns)
            ended++;
        most = MAX(most, begun - ended);
    }
    return (uint32_t)most;
}

void concurrency_find(struct buffer *spans)
{
    struct usage_span *all = BUFFER_ITEMS(spans, struct usage_span);
    size_t count = BUFFER_COUNT(spans, struct usage_span);
    struct buffer ends = { 0 };

    buffer_sort(spans, sizeof *all, compare_spans);
    for (size_t first = 0, next = 0; first < count; first = next) {
        ends.length = 0;
        for (; next < count && all[next].usage->kind == all[first].usage->kind; next++)
            BUFFER_ADD(&ends, int64_t, all[next].last_ns);

        uint32_t most = most_at_once(&all[first], &ends);
        for (size_t i = first; i < next; i++)
            all[i].usage->concurrency = most;
    }
    buffer_free(&ends);
}
