/* A compressed file or a pipe, unpacked one piece after the other. */
#pragma once

#include <stdint.h>

#include "trace/read/unpack/unpack.h"

/* Damage ends a file at a place that depends on how much is asked for at once. With one size, each
 * pass over a file gets the same bytes. */
enum {
    PIECE_SIZE = 256 << 10,
    PIECES_HELD_MAX = 4
};

struct unpacked_piece {
    size_t length; /* below PIECE_SIZE in the last piece only */
    unsigned char bytes[PIECE_SIZE];
};

struct packed_file {
    struct unpacker *unpacker; /* its `problem` says why a piece is the last one too early */
    uint64_t offset;           /* of the piece */
    struct unpacked_piece *piece;

    /* A ring, from the piece at hand to the last that has been unpacked ahead of it */
    _Atomic size_t first, last;
    struct unpacked_piece ring[PIECES_HELD_MAX];
};

/* `magic` has a file's first four bytes. */
bool is_packed(const unsigned char *magic);

/* Takes over `fd`, and unpacks the first piece. A pipe's `magic` is zeros. On failure it gives NULL
 * and a reason. */
struct packed_file *packed_file_open(int fd, const unsigned char *magic, const char **problem);

/* False if there is no further piece. */
bool packed_file_advance(struct packed_file *file);

/* Unpacks a later piece. False if there is none, or no room for it. */
bool packed_file_unpack_ahead(struct packed_file *file);

/* Advances if the next piece has been unpacked ahead. Unlike the other calls, it may run while
 * another thread is in packed_file_unpack_ahead(). */
bool packed_file_advance_if_ready(struct packed_file *file);

/* `file` may be NULL. */
void packed_file_close(struct packed_file *file);
