/* Which events `tally stat` reports, and which it counts in each run of the command. */
#pragma once

#include "cli/stat/options.h"

/* What is counted: an event that was asked for, or a term of one that no single pass can count. */
struct unit {
    const struct tally_event *event;
    size_t pass;

    /* The same as `event`, unless that is one pass of a GPU metric that needs several. Then it is
     * the metric, and the last of its units has the value. */
    const struct tally_event *whole;
};

struct stat_plan {
    const struct tally_event **events;
    size_t event_count;
    struct unit *units;
    size_t unit_count;
    size_t pass_count;
    bool can_count_gpus;
};

/* Returns 0, or logs an error. */
int stat_plan_make(struct stat_plan *plan, const struct stat_options *options);
void stat_plan_free(struct stat_plan *plan);

/* The index of the unit that has the event's value, or unit_count. */
size_t stat_plan_find(const struct stat_plan *plan, const struct tally_event *event);
