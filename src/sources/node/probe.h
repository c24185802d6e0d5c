/* A probe is one number that the kernel or a driver shows. A family, such as "net", finds its
 * probes, and the rest of this folder makes events and meters of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "os/files.h"
#include "sources/step.h"

struct probe {
    const char *description;
    const char *unit;
    const char *note;
    double scale; /* from the count to the unit; 0 is 1 */
    bool is_gauge;
    bool is_alias; /* not listed */

    /* Word number `column` of a file, or of its line that begins with `key`. */
    const char *path;
    const char *key;
    int column;
    bool is_zero_if_missing; /* the line, and not the file */
    bool is_writable;

    /* Or else these, which return 0 or a negative errno value, */
    int (*read)(const struct probe *probe, int64_t *raw);
    int (*write)(const struct probe *probe, int64_t raw);
    void *device;

    /* or an event of a socket's PMU. */
    struct {
        uint32_t type; /* 0 if it is none */
        uint64_t config;
        int cpu;
    } perf;

    double factor;    /* from the raw number to the count; 0 is 1 */
    uint64_t ceiling; /* where the raw number sticks, or 0 */
    struct step step;

    /* An energy counter may go back to 0 here. `joules` is how much that is. */
    struct {
        uint64_t range;
        double joules;
    } wrap;

    /* Probes with the same name are summed. Second choices are used only if the others cannot be
     * read. */
    bool is_second_choice;
    struct probe *next_part;
};

/* Allocates nothing, unless the probe's own function does. Returns 0 or a negative errno value. */
int probe_read(const struct probe *probe, int64_t *raw);
