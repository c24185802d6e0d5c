/* The formats of `tally stat`. docs/cli.md describes them. */
#pragma once

#include <stdio.h>

#include "cli/stat/options.h"
#include "run/counters/results.h"

void print_table(FILE *out, const struct results *results, const struct stat_options *options);
void print_table_interval(FILE *out, const struct results *results, bool is_first);

void print_csv(FILE *out, const struct results *results, bool is_first);
void print_json(FILE *out, const struct results *results);
void print_perf_csv(FILE *out, const struct results *results, const struct stat_options *options);
