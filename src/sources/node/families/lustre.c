/* The family lustre: what this client has moved. */
#include <errno.h>

#include "sources/node/discovery.h"

/* A line is "read_bytes 3 samples [bytes] MIN MAX SUM". It appears with the first sample. */
enum {
    SUM_COLUMN = 5
};

/* Releases differ in how they write it. */
static int read_discarded(const struct probe *probe, int64_t *raw)
{
    struct probe line = { .path = probe->path, .key = "read but discarded" };
    int result = probe_read(&line, raw);

    line.key = "read_but_discarded";
    line.is_zero_if_missing = true;
    return result == -ENODATA ? probe_read(&line, raw) : result;
}

static void add_file_system(struct discovery *discovery, const char *name, const char *folder)
{
    struct probe probe = { "Bytes read by this client", "bytes", .key = "read_bytes",
                           .column = SUM_COLUMN, .is_zero_if_missing = true };

    discovery_add_file(discovery, probe, folder, "stats", "%s_llread", name);
    probe.description = "Bytes written by this client";
    probe.key = "write_bytes";
    discovery_add_file(discovery, probe, folder, "stats", "%s_llwrite", name);

    probe = (struct probe){ "Pages that were read ahead in vain", "pages", .read = read_discarded };
    discovery_add_file(discovery, probe, folder, "read_ahead_stats", "%s_wrong_readahead", name);
}

/* From Lustre 2.12 on they are in debugfs, where only root may look. */
static void find(struct discovery *discovery)
{
    static const char *const places[] = { "/proc/fs/lustre/llite",
                                          "/sys/kernel/debug/lustre/llite" };
    bool has_found = false;

    for (size_t p = 0; p < LENGTH(places) && !has_found; p++) {
        struct name_list names = discovery_list(discovery, "%s", places[p]);

        for (size_t i = 0; i < names.count; i++) {
            has_found |= sys_exists("%s/%s/stats", places[p], names.names[i]);
            add_file_system(discovery, names.names[i],
                            discovery_text(discovery, "%s/%s", places[p], names.names[i]));
        }
    }
}

const struct family lustre_family = { "lustre", find,
                                      "no Lustre file system is mounted, or its figures are in "
                                      "/sys/kernel/debug, where only root may "
                                      "look" };
