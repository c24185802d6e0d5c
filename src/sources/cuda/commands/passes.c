#include "sources/cuda/commands/passes.h"

#include <stdlib.h>
#include <string.h>

#include "base/guest/locks.h"
#include "base/text/text.h"

/* For each device, guarded by LOCK_CUDA. */
static struct saved {
    char metric[METRIC_NAME_SIZE];
    size_t pass; /* the last that has run */
    size_t data_size;
    uint8_t data[];
} * saved[CUDA_DEVICES_MAX];

/* Why the first pass that has failed did, or NULL. */
static char *losses[CUDA_DEVICES_MAX];

static void fail_device(struct shared_device *device, const char *reason)
{
    device->count = 0;
    atomic_flag_test_and_set(&device->failure.has_writer);
    text_copy(device->failure.reason, sizeof device->failure.reason, reason);
    device->failure.is_posted = true;
}

void passes_load(struct shared_results *results, const struct cuda_metric *metric)
{
    struct shared_device *device = &results->devices[metric->device];

    if (metric->pass == 1)
        return;
    lock(LOCK_CUDA);

    const struct saved *last = saved[metric->device];
    if (losses[metric->device]) {
        fail_device(device, losses[metric->device]);
    } else if (!last || last->pass + 1 != metric->pass || strcmp(last->metric, metric->name) != 0) {
        fail_device(device,
                    "its earlier passes were not counted; tally stat --passes counts them all");
    } else {
        memcpy(results->replay.data, last->data, last->data_size);
        results->replay.data_size = last->data_size;
    }
    unlock(LOCK_CUDA);
}

/* If memory runs out, the next pass finds nothing, and fails for that. */
void passes_save(const struct shared_results *results, const struct cuda_metric *metric,
                 const char *loss)
{
    const struct replay *replay = &results->replay;
    bool is_needed = replay_has_more(replay) && replay->data_size <= REPLAY_DATA_MAX;
    struct saved *made = is_needed && !loss ? malloc(sizeof *made + replay->data_size) : NULL;
    char *reason = is_needed && loss ? strdup(loss) : NULL;

    if (made) {
        *made = (struct saved){ .pass = metric->pass, .data_size = replay->data_size };
        text_copy(made->metric, sizeof made->metric, metric->name);
        memcpy(made->data, replay->data, made->data_size);
    }
    lock(LOCK_CUDA);
    free(saved[metric->device]);
    free(losses[metric->device]);
    saved[metric->device] = made;
    losses[metric->device] = reason;
    unlock(LOCK_CUDA);
}
