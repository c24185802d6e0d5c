/* The options of StarPU's tool. */
#pragma once

#include <stdbool.h>

struct starpu_options {
    /* For reading */
    bool omits_counters;
    bool omits_bus;
    bool omits_events;
    bool omits_flops;
    bool omits_smoothing;
    bool hides_acquisitions;
    bool shows_internal_tasks;
    bool shows_memory_states;
    bool is_one_rank_enough; /* no warning that the others are missing */

    /* For writing */
    bool colours_by_name;
    bool colours_contexts_by_task;
    bool labels_edges;
    bool shows_workers;
    bool clusters_iterations;
};
