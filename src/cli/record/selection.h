/* Which events a recording counts where. */
#pragma once

#include "cli/stat/plan.h"
#include "recorder/buffers/stream.h"

/* Each list has commas between its names, and is NULL if it has none. */
struct selection {
    char *of_command; /* sampled by every rank */
    char *of_gpus;    /* whose counts come only as a program exits, so sampled once */
    char *of_machine; /* sampled by one rank of each machine */
    char *of_regions;
    const char *unless_chosen; /* for the regions of a program that names no events; may be "" */
    struct stat_plan asked;
    char **notes;
    size_t note_count;
};

/* `options` has what -e and -M asked for. Returns 0, or logs an error. */
int selection_make(struct selection *selection, const struct stat_options *options);
void selection_free(struct selection *selection);

/* Adds the energy and the GPUs' gauges that this machine has. */
void selection_add_machine(struct selection *selection);

/* The metrics' formulas, and why events are missing. */
void selection_record(const struct selection *selection, struct stream *stream);
