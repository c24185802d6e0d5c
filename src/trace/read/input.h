/* A file that can be read at any offset, even if it is compressed or comes through a pipe. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/containers/buffer.h"
#include "base/containers/spool.h"

#define INPUT_SIZE_UNKNOWN UINT64_MAX

struct input {
    const char *path;
    uint64_t size;
    bool is_unpacked; /* its offsets are not those of the file */
    unsigned char magic[4];
    char problem[240]; /* why it cannot be read, or why unpacking stopped early */

    struct spool *spool; /* if it was unpacked into that */
    struct buffer pieces;

    /* Only while it is in use, since there may be thousands of inputs */
    int fd;
    struct packed_file *packed;
    pthread_mutex_t unpacking; /* against input_unpack_ahead() */
};

typedef bool input_filter(const unsigned char *first_bytes, size_t size);

/* Finds the size, and unpacks the file into `spool` if need be. Unpacking stops early if
 * `is_wanted`, which may be NULL, rejects the first bytes. False if nothing can be read. */
bool input_prepare(struct input *input, struct spool *spool, input_filter *is_wanted);

/* The same, for a reader that seldom goes back. Only a pipe then takes space in `spool`. A
 * compressed file is unpacked anew in each pass, and has INPUT_SIZE_UNKNOWN until a read has met
 * its end. */
bool input_prepare_for_passes(struct input *input, struct spool *spool, input_filter *is_wanted);

/* The bytes lie within `size`. Opens the file if it is not open. */
bool input_read(struct input *input, void *bytes, size_t size, uint64_t offset);

/* The same, but `*size` is cut to what the file has. */
bool input_read_some(struct input *input, void *bytes, size_t *size, uint64_t offset);

/* Unpacks some of what will be read next. Another thread may call it during any of these calls.
 * False if there was nothing to do. */
bool input_unpack_ahead(struct input *input);

/* Returns the size, for which it may have to unpack the rest of the file. */
uint64_t input_find_size(struct input *input);

/* Closes the file until the next read. */
void input_rest(struct input *input);

void input_free(struct input *input);
