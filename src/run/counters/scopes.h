/* The parts of the target that are counted apart: sockets, cores or threads. */
#pragma once

#include <sys/types.h>

#include "run/counters/request.h"

/* How finely an event can be divided. */
enum reach {
    REACH_TASK = 1,
    REACH_SOCKET = 2,
    REACH_ALL = 4
};

struct scope {
    char label[48]; /* "" if the target is not divided */
    char *cpus;     /* or NULL */
    pid_t thread;   /* or 0 */

    unsigned reaches; /* those of the events that it takes */
};

struct scopes {
    struct scope *items;
    size_t count;
};

/* The threads of a command are not known yet. Returns 0, or logs an error. */
int scopes_make(struct scopes *scopes, const struct count_request *request);
void scopes_free(struct scopes *scopes);

struct scope *scopes_add_thread(struct scopes *scopes, pid_t thread);

/* Threads are often named after they start. */
void scope_name_thread(struct scope *scope);

bool scope_takes(const struct scope *scope, const struct tally_event *event);
