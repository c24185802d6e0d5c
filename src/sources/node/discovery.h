/* How a family finds its probes. A probe stays known even if its device goes. All of this needs
 * LOCK_NODE. */
#pragma once

#include "base/name_map.h"
#include "sources/node/probe.h"
#include "sources/traits.h"

/* The state of one search for a family's probes. It records its first failure, so `find` need not
 * check any. */
struct discovery;

/* Copies the probe and its strings. */
void discovery_add(struct discovery *discovery, struct probe probe, const char *name, ...)
    PRINTF_LIKE(3, 4);

/* For a probe of a file: adds it if FOLDER/FILE exists. */
void discovery_add_file(struct discovery *discovery, struct probe probe, const char *folder,
                        const char *file, const char *name, ...) PRINTF_LIKE(5, 6);

/* The names in a folder, none if it is not there. They last as long as the discovery. */
struct name_list discovery_list(struct discovery *discovery, const char *path, ...)
    PRINTF_LIKE(2, 3);

/* A text that lasts as long as the discovery. */
const char *discovery_text(struct discovery *discovery, const char *format, ...) PRINTF_LIKE(2, 3);

/* Says why there are no probes, in place of the family's own sentence. */
void discovery_explain(struct discovery *discovery, int error, const char *reason);

struct family {
    const char *name;
    void (*find)(struct discovery *discovery);
    const char *absence;         /* why it may have no probes */
    void (*start_library)(void); /* for a GPU's driver: before `find`, with no lock held */
    bool calls_library; /* another library, which `find` loads: it is listed only by name */
    const struct source_traits *traits; /* or NULL */
};

struct named_probe {
    struct named_probe *next;
    const char *name; /* without the family's */
    unsigned discovery_number;
    struct probe probe;
};

struct probe_list {
    struct named_probe *first, *last;
    size_t count;
    struct name_map by_name;
};

/* Adds the family's probes that are new. If there are none at all, it fails with the reason. */
int discovery_run(const struct family *family, struct probe_list *probes);
