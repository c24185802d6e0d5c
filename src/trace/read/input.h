/* A file that can be read at any offset, even if it is compressed or comes through a pipe. */
#pragma once

#include <sys/types.h>

#include "base/containers/buffer.h"
#include "base/containers/spool.h"

struct input {
    const char *path;
    uint64_t size;
    int fd;              /* only while it is in use, since there may be thousands of inputs */
    struct spool *spool; /* if it was unpacked */
    struct buffer pieces;
    char problem[240]; /* why it cannot be read, or why unpacking stopped early */
};

/* Finds the size, and unpacks the file into `spool` if need be. Unpacking stops early if
 * `is_wanted`, which may be NULL, rejects the first bytes. False if nothing can be read. */
bool input_prepare(struct input *input, struct spool *spool,
                   bool (*is_wanted)(const unsigned char *bytes, size_t size));

/* The bytes lie within `size`. Opens the file if it is not open. */
bool input_read(struct input *input, void *bytes, size_t size, uint64_t offset);

/* Closes the file until the next read. */
void input_rest(struct input *input);

void input_free(struct input *input);
