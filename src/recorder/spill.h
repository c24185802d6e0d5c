/* Keeps the records of full segments and of ended threads for the logs, in a nameless file. All
 * calls need LOCK_REGIONS. */
#pragma once

#include <stdint.h>

#include "os/pages.h"

/* Some whole records of one thread. */
struct chunk_header {
    uint64_t thread;
    uint32_t size;
    uint32_t log_count; /* of the logs that were open, and whose events the records have */
};

struct chunk {
    struct chunk_header header;
    struct spill_file *file; /* or NULL if it is in memory */
    uint64_t offset;         /* of its records */
};

/* The first choice holds. `folder` may be NULL. */
int spill_choose_folder(const char *folder);

int spill_write(struct chunk_header header, const uint8_t *records);

/* For what must be kept even if the file fails. */
int spill_write_anyhow(struct chunk_header header, const uint8_t *records);

/* The chunks so far. Those of one thread are in the order of their writing. */
struct chunk_list {
    struct page_array chunks; /* struct chunk */
    struct page_array memory;
};

int spill_list(struct chunk_list *list);
int chunk_list_add_copy(struct chunk_list *list, struct chunk_header header,
                        const uint8_t *records);
int chunk_list_read(const struct chunk_list *list, const struct chunk *chunk, uint8_t *records);
void chunk_list_free(struct chunk_list *list);

void spill_after_fork(void);
