/* The symbolizer's work: it names the addresses that it has been given, and saves the names.
 * Each module is read by a child of its own, so a damaged file costs only its own names. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/containers/buffer.h"
#include "recorder/buffers/recording.h"
#include "symbols/names/names.h"

struct module_facts {
    uint64_t number;
    pid_t process; /* for generated code, and else 0 */
    uint64_t mapped_ns;
    struct stat status;
    char path[PATH_MAX];
};

/* Set the first three, and leave the rest zero. */
struct naming {
    const struct recording *recording;
    const struct guest_file *file;
    struct naming_options options;
    struct buffer jobs; /* one for each module that has addresses with no name */

    /* The child that works in the background, or 0. The descriptor hangs up when it ends. */
    pid_t background_worker;
    int background_fd;
};

/* Takes over `fd`, which is the module's file, or -1. */
void naming_add(struct naming *self, const struct module_facts *facts, int fd,
                const uint64_t *addresses, size_t count);

/* Leaves out those whose addresses are only kept for a later look-up. */
size_t naming_module_count(const struct naming *self);

/* Names all addresses at once, on all CPUs. */
void naming_finish(struct naming *self);

/* Begins to name the modules that there are now, one after the other, in time that the program
 * leaves unused. Call naming_go_on() whenever `background_fd` has hung up. */
void naming_begin_in_background(struct naming *self);
void naming_go_on(struct naming *self);
