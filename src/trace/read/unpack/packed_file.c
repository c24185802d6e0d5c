#include "trace/read/unpack/packed_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"

static bool is_zstd(const unsigned char *magic)
{
    bool is_skippable_frame = magic[0] >> 4 == 5 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0;

    return is_skippable_frame || memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0;
}

static bool is_gzip(const unsigned char *magic)
{
    return memcmp(magic, "\x1f\x8b", 2) == 0;
}

bool is_packed(const unsigned char *magic)
{
    return is_zstd(magic) || is_gzip(magic);
}

/* A pipe's first bytes are not known, and zlib passes it through if it is not gzip. */
static struct unpacker *open_unpacker(int fd, const unsigned char *magic, const char **problem)
{
    if (is_zstd(magic))
        return unpack_zstd(fd, problem);
    return is_gzip(magic) ? unpack_gzip_quickly(fd, problem) : unpack_gzip(fd, problem);
}

static void unpack(struct unpacker *unpacker, struct unpacked_piece *piece)
{
    piece->length = 0;
    for (size_t more = 1; more > 0 && piece->length < PIECE_SIZE; piece->length += more)
        more = unpacker->read(unpacker, piece->bytes + piece->length, PIECE_SIZE - piece->length);
}

struct packed_file *packed_file_open(int fd, const unsigned char *magic, const char **problem)
{
    struct unpacker *unpacker = open_unpacker(fd, magic, problem);

    if (!unpacker)
        return NULL;

    struct packed_file *file = must_have(malloc(sizeof *file));
    file->unpacker = unpacker;
    file->offset = 0;
    file->piece = file->ring;
    file->first = file->last = 0;
    unpack(unpacker, file->piece);
    return file;
}

bool packed_file_advance_if_ready(struct packed_file *file)
{
    if (file->first == file->last)
        return false;
    file->offset += PIECE_SIZE;
    file->piece = &file->ring[++file->first % PIECES_HELD_MAX];
    return true;
}

/* The piece at hand is written over, since it is in the cache. */
bool packed_file_advance(struct packed_file *file)
{
    if (packed_file_advance_if_ready(file))
        return true;
    if (file->piece->length < PIECE_SIZE)
        return false;
    file->offset += PIECE_SIZE;
    unpack(file->unpacker, file->piece);
    return true;
}

bool packed_file_unpack_ahead(struct packed_file *file)
{
    size_t next = file->last + 1;

    if (next - file->first == PIECES_HELD_MAX ||
        file->ring[file->last % PIECES_HELD_MAX].length < PIECE_SIZE)
        return false;
    unpack(file->unpacker, &file->ring[next % PIECES_HELD_MAX]);
    file->last = next;
    return true;
}

void packed_file_close(struct packed_file *file)
{
    if (file)
        file->unpacker->close(file->unpacker);
    free(file);
}
