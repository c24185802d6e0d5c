/* Names the addresses of a module. libdw maps the files, and trusts much of what they say, so do
 * this in a process that may crash. */
#pragma once

#include <sys/types.h>

#include "symbols/names/symbols.h"

struct naming_options {
    const char *debug_folder; /* to search besides /usr/lib/debug, or NULL */
    bool may_download;        /* from the servers in DEBUGINFOD_URLS */
    bool skips_debug_info;
};

/* Does once what each child that names a file would otherwise have to. */
void names_prepare_for_children(void);

/* Returns NULL, or why the file cannot be read. */
const char *names_find_in_file(struct symbols *symbols, int fd, const char *path,
                               const struct naming_options *options);

/* From /tmp/perf-PID.map, in which runtimes list the code that they generate. A map that was last
 * written before `since_ns`, by the time of day, is of an earlier process with that id. */
void names_find_in_jit_map(struct symbols *symbols, pid_t process, uint64_t since_ns);
