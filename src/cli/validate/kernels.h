/* Small pieces of work, each with the counts that it must give. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cli/validate/loops.h"

enum {
    KERNELS_MAX = 24,
    KNOWN_MAX = 12
};

/* Only 0 is known to be wrong. */
#define ANY_BUT_ZERO (-1.0)

struct known_count {
    const char *event;
    double per_turn;
};

/* A kernel that is ready to run. */
struct work {
    loop_function *run;
    uint64_t turns; /* it can also run twice as many */
    void *data;
    void *memory;
    size_t size;
};

struct kernel {
    const char *name;
    bool (*prepare)(struct work *work, int variant); /* false if it cannot run here */
    int variant;
    double tolerance; /* a share of the count */
    struct known_count known[KNOWN_MAX];
};

/* Up to one with no name. */
extern const struct kernel kernels[];

/* NULL if the kernel says nothing of the event. */
const struct known_count *kernel_knows(const struct kernel *kernel, const char *event);

void work_free(struct work *work);
