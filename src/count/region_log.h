/* A thread's records of its regions. The newest block is in memory, and the rest in one nameless
 * file that all threads share. A record's place in that file is fixed from the start, so it serves
 * as the record's address. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct region_log {
    char *block; /* NULL until the first record */
    char *next;  /* where the next record goes */
    char *end;
    uint64_t block_place;
    uint64_t first_place;
    bool is_in_use; /* a block has had a place */
};

/* Before any log is used. Without it there is no file, and full blocks are dropped. `folder` may be
 * NULL. */
int region_logs_keep(const char *folder);
bool region_logs_are_kept(void);

/* Writes the block out, and begins one with room for `size` bytes. Records that were in memory are
 * no longer. On failure nothing has changed. */
int region_log_next_block(struct region_log *log, size_t size);

/* Writes the block out and frees it, if it can. No record may be added afterwards. */
void region_log_retire(struct region_log *log);

static inline uint64_t region_log_place(const struct region_log *log, const void *record)
{
    return log->block_place + (uint64_t)((const char *)record - log->block);
}

/* Of a record that may be in memory or in the file. */
int region_log_get(const struct region_log *log, uint64_t place, void *bytes, size_t size);
int region_log_put(uint64_t place, const void *bytes, size_t size);

/* Visits the records of each block in turn. A result other than 0 ends the walk. */
typedef int region_block_visitor(const char *records, size_t size, void *context);
int region_log_visit(const struct region_log *log, region_block_visitor *visit, void *context);

/* In a forked child. */
void region_log_forget_file(void);
