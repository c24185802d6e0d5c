/* A nameless temporary file, for what would not fit in memory. Threads may share one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct spool {
    int fd;
    const char *folder;
    _Atomic uint64_t length;
    atomic_flag has_logged_error;
};

/* $TMPDIR, or else /tmp. */
const char *spool_usual_folder(void);

/* These three log their errors. */
bool spool_open(struct spool *spool, const char *folder);
bool spool_append(struct spool *spool, const void *bytes, size_t size, uint64_t *offset);
bool spool_read(struct spool *spool, void *bytes, size_t size, uint64_t offset);

/* Frees the space of bytes that will not be read again, where the file system can. */
void spool_discard(struct spool *spool, uint64_t offset, size_t size);

void spool_close(struct spool *spool);
