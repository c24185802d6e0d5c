/* Recorders keep every value that a library gives them. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/guest/signals.h"
#include "base/util.h"
#include "compat/sde/counter.h"

struct recorder {
    size_t value_size;
    int (*compare)(const void *, const void *);
    char *values;
    size_t count;
    char *sorted; /* of the first `sorted_count`, kept between quantiles */
    size_t sorted_count;
};

static const struct {
    const char *suffix;
    int percent;
} quantiles[] = { { ":MIN", 0 }, { ":Q1", 25 }, { ":MED", 50 }, { ":Q3", 75 }, { ":MAX", 100 } };

size_t recorder_count(const struct recorder *recorder)
{
    return recorder->count;
}

static void empty(struct recorder *recorder)
{
    free(recorder->values);
    free(recorder->sorted);
    *recorder = (struct recorder){ recorder->value_size, recorder->compare };
}

void recorder_free(struct recorder *recorder)
{
    if (recorder)
        empty(recorder);
    free(recorder);
}

static bool duplicate(void **copy, const void *bytes, size_t size)
{
    *copy = malloc(size ? size : 1);
    if (*copy && size)
        memcpy(*copy, bytes, size);
    return *copy != NULL;
}

bool recorder_copy(const struct recorder *recorder, void **copy)
{
    return duplicate(copy, recorder->values, recorder->count * recorder->value_size);
}

bool recorder_quantile(struct recorder *recorder, int percent, void **copy)
{
    void *sorted;

    *copy = NULL;
    if (recorder->count == 0)
        return true;
    if (recorder->sorted_count != recorder->count) {
        if (!recorder_copy(recorder, &sorted))
            return false;
        qsort(sorted, recorder->count, recorder->value_size, recorder->compare);
        free(recorder->sorted);
        recorder->sorted = sorted;
        recorder->sorted_count = recorder->count;
    }

    size_t index = percent == 100 ? recorder->count - 1 : recorder->count * (size_t)percent / 100;
    return duplicate(copy, recorder->sorted + index * recorder->value_size, recorder->value_size);
}

static int define_all(struct sde_counter **counter, papi_handle_t library, const char *name,
                      struct recorder *recorder)
{
    struct sde_counter *companion;
    int result = counter_define(counter, library, name, "",
                                (struct definition){ RECORDER, .records = recorder });

    if (result != SDE_OK) {
        free(recorder);
        return result;
    }
    result = counter_define(&companion, library, name, ":CNT",
                            (struct definition){ RECORD_COUNT, .recorder = *counter });
    for (size_t i = 0; i < LENGTH(quantiles) && recorder->compare && result == SDE_OK; i++)
        result = counter_define(
            &companion, library, name, quantiles[i].suffix,
            (struct definition){ QUANTILE, .percent = quantiles[i].percent, .recorder = *counter });
    return result;
}

int papi_sde_create_recorder(papi_handle_t library, const char *name, size_t value_size,
                             int (*compare)(const void *, const void *), void **handle)
{
    DEFER_SIGNALS;
    struct recorder *recorder = value_size ? malloc(sizeof *recorder) : NULL;
    struct sde_counter *counter;

    if (!recorder)
        return value_size ? SDE_ENOMEM : SDE_EINVAL;
    *recorder = (struct recorder){ value_size, compare };
    sde_lock();

    int result = define_all(&counter, library, name, recorder);
    sde_unlock();
    if (result == SDE_OK && handle)
        *handle = counter;
    return result;
}

static int record_locked(struct recorder *recorder, size_t value_size, const void *value)
{
    if (!recorder || !value || value_size != recorder->value_size)
        return SDE_EINVAL;
    if (!array_make_room(&recorder->values, recorder->count, value_size))
        return SDE_ENOMEM;
    memcpy(recorder->values + recorder->count++ * value_size, value, value_size);
    return SDE_OK;
}

int papi_sde_record(void *handle, size_t value_size, const void *value)
{
    const struct sde_counter *counter = handle;

    sde_lock();

    int result = record_locked(counter ? counter->is.records : NULL, value_size, value);
    sde_unlock();
    return result;
}

int papi_sde_reset_recorder(void *handle)
{
    const struct sde_counter *counter = handle;

    sde_lock();

    struct recorder *recorder = counter ? counter->is.records : NULL;
    if (recorder)
        empty(recorder);
    sde_unlock();
    return recorder ? SDE_OK : SDE_EINVAL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_COMPARISON(name, type)                                                              \
    int papi_sde_compare_##name(const void *left, const void *right)                               \
    {                                                                                              \
        return (*(const type *)left > *(const type *)right) -                                      \
               (*(const type *)left < *(const type *)right);                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_COMPARISON(long_long, long long)
DEFINE_COMPARISON(int, int)
DEFINE_COMPARISON(double, double)
DEFINE_COMPARISON(float, float)
