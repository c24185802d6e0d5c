/* One way to count two events, as the benchmark drives it. A call that fails ends the
 * process, and the table shows a dash. */
#pragma once

#include "loop.h"

enum {
    BIAS_TURNS = 1000000
};

struct contender {
    /* Before anything is measured. */
    void (*load)(const char *library);

    void (*initialise)(void);
    void (*open)(void);
    void (*start)(void);
    void (*read)(void);
    void (*accumulate)(void);
    void (*stop)(void);
    void (*count_loop)(void); /* start, BIAS_TURNS turns and stop, with no call between */
    void (*close)(void);
    void (*prepare_regions)(void); /* or NULL */
    void (*region)(void);          /* a begin and its end, or NULL */
};

/* True for instructions and cycles, false for page faults and minor faults. */
extern int counts_hardware;

/* Where each call leaves its counts. */
extern long long counts[2];

extern const char *region_name;

extern const struct contender bare_contender;
extern const struct contender native_contender;
extern const struct contender papi_contender;

__attribute__((noreturn)) void give_up(void);

#define MUST(call)                                                                                 \
    do {                                                                                           \
        if ((call) < 0)                                                                            \
            give_up();                                                                             \
    } while (0)
