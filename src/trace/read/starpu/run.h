/* The files of one run: which rank each is, and how their clocks line up. */
#pragma once

#include "trace/read/starpu/survey.h"

struct run {
    struct survey *files; /* those with events come first, by rising rank */
    size_t file_count;
    size_t rank_count;
    bool has_ranks;          /* false for one input, whose names then have no rank in them */
    bool is_one_rank_enough; /* the caller sets it if the other ranks are not to be missed */
};

/* Logs an error and gives false unless the files are ranks of one run, each at most once. */
bool run_open(struct run *run, char *const *paths, size_t path_count, struct spool *spool,
              size_t thread_count);

bool run_has_rank(const struct run *run, int rank);

/* Tells of missing ranks, killed runs and damage. False if there is damage. */
bool run_report(const struct run *run, bool *is_partial);

void run_close(struct run *run);
