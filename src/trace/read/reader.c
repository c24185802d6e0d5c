#include "trace/read/reader.h"

#include <stdio.h>

#include "base/log.h"

enum {
    RANGES_SHOWN = 50
};

size_t warn_of_missing_ranks(const int *ranks, size_t present, int rank_count)
{
    char list[RANGES_SHOWN * sizeof ", 2147483647-2147483647" + sizeof ", ..."];
    size_t range_count = 0;
    int length = 0;
    int expected = 0;

    if (present >= (size_t)rank_count)
        return 0;
    for (size_t i = 0; i <= present && range_count <= RANGES_SHOWN; i++) {
        int next = i < present ? ranks[i] : rank_count;

        if (next > expected && range_count++ == RANGES_SHOWN)
            length += sprintf(list + length, ", ...");
        else if (next > expected + 1)
            length += sprintf(list + length, ", %d-%d", expected, next - 1);
        else if (next > expected)
            length += sprintf(list + length, ", %d", expected);
        expected = next < rank_count ? next + 1 : next;
    }

    size_t missing = (size_t)rank_count - present;
    if (missing == 1)
        log_warning("rank %s of %d is missing", list + 2, rank_count);
    else
        log_warning("ranks %s of %d are missing", list + 2, rank_count);
    return missing;
}
