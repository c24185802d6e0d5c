/* What the tally command needs to know of a source, beyond what the public API tells. The command
 * has its own copy of this table, since it cannot reach those inside libtally. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct source_traits {
    const char *name; /* as tally_set_source() gives it */

    bool is_accounting; /* it reads the kernel's accounting, and opens no counter */
    bool follows_tasks; /* its counters are on just while their task runs */

    /* What `tally record` samples by default: whole names, and those listed that have one of these
     * parts. Each ends with a NULL. */
    const char *usual_events[3];
    const char *usual_parts[5];

    /* Optional: false if listing the source would only load a library in vain. */
    bool (*has_devices)(void);
};

/* Up to one with no name. A source that has none of these traits needs no row. */
extern const struct source_traits source_traits[];

/* Never NULL. */
const struct source_traits *source_traits_of(const char *name);
