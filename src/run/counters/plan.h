/* Which events are reported, and which are counted in each run of the command. */
#pragma once

#include "run/counters/request.h"

/* What is counted: an event that was asked for, or a term of one that no single pass can count. */
struct plan_entry {
    const struct tally_event *event;
    size_t pass;

    /* The same as `event`, unless that is one pass of a GPU metric that needs several. Then it is
     * the metric, and the last of its entries has the value. */
    const struct tally_event *whole;
};

struct count_plan {
    const struct tally_event **events;
    size_t event_count;
    struct plan_entry *entries;
    size_t entry_count;
    size_t pass_count;
    bool can_count_gpus;
};

/* Returns 0, or logs an error. */
int count_plan_make(struct count_plan *plan, const struct count_request *request);
void count_plan_free(struct count_plan *plan);

/* The index of the entry that has the event's value, or entry_count. */
size_t count_plan_find(const struct count_plan *plan, const struct tally_event *event);
