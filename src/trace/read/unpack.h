/* Streams of gzip and zstd. Their libraries are opened when first needed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct unpacker {
    /* Gives 0 at the end. If that came early, `problem` says why. */
    size_t (*read)(struct unpacker *unpacker, void *bytes, size_t size);
    void (*close)(struct unpacker *unpacker);
    const char *problem;
};

/* These take over `fd`. On failure they give NULL and a reason. */

/* What is not gzip passes through unchanged. */
struct unpacker *unpack_gzip(int fd, const char **problem);
struct unpacker *unpack_zstd(int fd, const char **problem);
