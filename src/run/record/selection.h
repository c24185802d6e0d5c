/* Which events a recording counts where. */
#pragma once

#include "recorder/buffers/stream.h"
#include "run/counters/plan.h"

/* Each list has commas between its names, and is NULL if it has none. */
struct selection {
    char *of_command; /* sampled by every rank */
    char *of_gpus;    /* whose counts come only as a program exits, so sampled once */
    char *of_machine; /* sampled by one rank of each machine */
    char *of_regions;
    const char *unless_chosen; /* for the regions of a program that names no events; may be "" */
    struct count_plan asked;
    char **notes;
    size_t note_count;
};

/* Returns 0, or logs an error. Unless it `is_quiet`, it also logs which events are left out. */
int selection_make(struct selection *selection, const struct count_request *request, bool is_quiet);
void selection_free(struct selection *selection);

/* Adds the energy and the GPUs' gauges that this machine has. */
void selection_add_machine(struct selection *selection);

/* The metrics' formulas, and why events are missing. */
void selection_record(const struct selection *selection, struct stream *stream);
