/* A compressed file or a pipe, unpacked one piece after the other. */
#pragma once

#include <stdint.h>

#include "trace/read/unpack/unpack.h"

/* Damage ends a file at a place that depends on how much is asked for at once. With one size, each
 * pass over a file gets the same bytes. */
enum {
    PIECE_SIZE = 256 << 10
};

struct packed_file {
    struct unpacker *unpacker; /* its `problem` says why a piece is the last one too early */
    uint64_t offset;           /* of the piece */
    size_t length;             /* below PIECE_SIZE in the last piece only */
    unsigned char piece[PIECE_SIZE];
};

/* `magic` has a file's first four bytes. */
bool is_packed(const unsigned char *magic);

/* Takes over `fd`, and unpacks the first piece. A pipe's `magic` is zeros. On failure it gives NULL
 * and a reason. */
struct packed_file *packed_file_open(int fd, const unsigned char *magic, const char **problem);

/* False if there is no further piece. */
bool packed_file_advance(struct packed_file *file);

/* `file` may be NULL. */
void packed_file_close(struct packed_file *file);
