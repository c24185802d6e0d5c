/* One process's file in papi_hl_output. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/spool.h"
#include "trace/read/papi/report_tree.h"

/* PAPI numbers a process that has no rank at random, and Tally from here on. */
enum {
    PAPI_FIRST_NUMBER_OF_NO_RANK = 100000
};

struct papi_report {
    char *text;
    struct buffer nodes;
    char *problem; /* why it cannot be read, beginning with its path; or NULL */
};

/* Returns the root, or NULL if there is a `problem`; free the report in both cases. The root has
 * "threads": an object, or for PAPI 6 an array. */
const struct papi_node *papi_file_read(struct papi_report *report, const char *path,
                                       struct spool *spool);
void papi_file_free(struct papi_report *report);

/* The number in its name, or `otherwise`. */
int papi_file_rank(const char *path, int otherwise);

/* Parses a number, which the file has as a string. For a region that was read while it was open,
 * the number is a member of an object. */
bool papi_file_number(const struct papi_node *value, int64_t *number);

bool papi_file_has_text(const struct papi_node *object, const char *key, const char *wanted);

/* `definition` is the event's in "event_definitions", or NULL. */
bool papi_file_is_machine_wide(const char *event, const struct papi_node *definition);
bool papi_file_is_gauge(const char *event, const struct papi_node *definition);
