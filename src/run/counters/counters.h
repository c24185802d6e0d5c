/* The sets that count a workload: one for each scope, with the entries of one pass. */
#pragma once

#include "base/array.h"
#include "run/counters/plan.h"
#include "run/counters/results.h"
#include "run/counters/scopes.h"
#include "run/workload.h"

/* What is known of one entry in one scope. */
struct reading {
    int status;
    char *note;
    char *loss; /* why the longest window with no value had none, or NULL */
    uint64_t loss_ns;
    bool is_accounted;  /* by the kernel, and not by a counter */
    bool follows_tasks; /* it is a counter of perf that is on while the command runs */
    bool has_failed_pass;
    struct tally_value value; /* of the last window */
    struct tally_value sum;   /* of the run's windows */
    size_t window_count;
};

struct scope_counters {
    struct tally_set *set;    /* or NULL */
    struct reading *readings; /* one for each entry */
};

struct counters {
    const struct count_request *request;
    const struct count_plan *plan;
    struct scopes scopes;
    struct scope_counters *items; /* one for each scope */
    struct int_list live;         /* the scopes of a command's threads that have not ended */
    size_t pass;
    struct tally_value *buffer;
};

/* These return 0, or log an error. */
int counters_init(struct counters *counters, const struct count_request *request,
                  const struct count_plan *plan);
int counters_open(struct counters *counters, size_t pass);
int counters_start(struct counters *counters);

void counters_free(struct counters *counters);

/* What tally_set_environment() asks for. */
void counters_add_settings(const struct counters *counters, struct workload *workload);

/* Whether an event that can be counted has no value in the window so far. */
bool counters_lack_values(struct counters *counters);

/* Throws the window so far away. */
void counters_restart(struct counters *counters);

/* Ends the pass with no values. */
void counters_give_up(struct counters *counters, const char *reason);

/* Ends a window, and with `is_last` the pass. */
void counters_take(struct counters *counters, bool is_last);

/* The kernel's accounting of a process goes when the process does, so it is read beforehand. */
void counters_refresh(struct counters *counters);

/* For the threads of a command. Either may come more than once. */
void counters_begin_thread(void *counters, pid_t thread);
void counters_end_thread(void *counters, pid_t thread);

void reading_set_note(struct reading *reading, const char *note);

/* Adds the last window, or the whole run, to `results`. */
void counters_report(const struct counters *counters, struct results *results, bool is_whole_run);
