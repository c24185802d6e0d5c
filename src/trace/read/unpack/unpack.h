/* Streams of gzip and zstd. Their libraries are opened when first needed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/guest/loader.h"

struct unpacker {
    /* Returns 0 at the end. If that came early, `problem` says why. */
    size_t (*read)(struct unpacker *unpacker, void *bytes, size_t size);
    void (*close)(struct unpacker *unpacker);
    const char *problem;
};

/* These take over `fd`. On failure they give NULL and a reason. */

/* What is not gzip passes through unchanged. */
struct unpacker *unpack_gzip(int fd, const char **problem);
/* For a file that is known to be gzip. Without ISA-L, it is unpack_gzip(). */
#ifdef HAS_ISAL
struct unpacker *unpack_gzip_quickly(int fd, const char **problem);
#else
#define unpack_gzip_quickly unpack_gzip
#endif

struct unpacker *unpack_zstd(int fd, const char **problem);

/* ---- For the unpackers ---- */

#define PACKED_DATA_ENDS_EARLY "the compressed data ends early"
#define GZIP_IS_DAMAGED "the gzip data is damaged"

/* Any thread may call this. On failure it closes `fd`, and gives a reason. */
bool unpack_load(struct library *library, int fd, const char **problem);
