/* Nameless temporary files, for what would not fit in memory. Threads may share a spool.
 *
 * The kernel lets only one thread write to a file at a time, so a spool gets a further file when
 * all that it has are being written to, or when its only one is large. The top bits of an offset
 * tell the file. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SPOOL_FILES_MAX = 8
};

struct spool_file {
    int fd;
    uint64_t length;
    size_t writer_count;
};

/* One that is all zeros is closed. */
struct spool {
    const char *folder;
    atomic_flag has_logged_error;

    pthread_mutex_t mutex; /* guards the rest, except for the descriptors */
    size_t file_count;
    struct spool_file files[SPOOL_FILES_MAX];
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
