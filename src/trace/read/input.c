#include "trace/read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command/log.h"
#include "base/command/progress.h"
#include "base/text/text.h"
#include "trace/read/unpack/unpack.h"

/* Several files are unpacked into the spool at once, so each lies there in pieces of this size. */
enum {
    PIECE_SIZE = 256 << 10
};

static bool fail_because(struct input *input, const char *problem)
{
    text_copy(input->problem, sizeof input->problem, problem);
    return false;
}

static size_t read_piece(struct unpacker *unpacker, unsigned char *piece)
{
    size_t filled = 0;

    for (size_t length = 1; length > 0 && filled < PIECE_SIZE; filled += length)
        length = unpacker->read(unpacker, piece + filled, PIECE_SIZE - filled);
    return filled;
}

static bool unpack(struct input *input, struct unpacker *unpacker,
                   bool (*is_wanted)(const unsigned char *, size_t))
{
    unsigned char *piece = must_have(malloc(PIECE_SIZE));
    bool is_stored = true;

    for (bool has_more = true; has_more && is_stored;) {
        size_t length = read_piece(unpacker, piece);

        has_more =
            length == PIECE_SIZE && (input->size > 0 || !is_wanted || is_wanted(piece, length));
        is_stored =
            spool_append(input->spool, piece, length, BUFFER_ADD(&input->pieces, uint64_t, 0));
        input->size += length;
        progress_advance(length);
    }
    free(piece);
    if (!is_stored)
        return fail_because(input, "it could not be unpacked");
    if (unpacker->problem)
        fail_because(input, unpacker->problem);
    return input->size > 0 || !unpacker->problem;
}

static bool is_zstd(const unsigned char *magic)
{
    bool is_skippable_frame = magic[0] >> 4 == 5 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0;

    return is_skippable_frame || memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0;
}

static bool is_gzip(const unsigned char *magic)
{
    return memcmp(magic, "\x1f\x8b", 2) == 0;
}

/* A pipe's first bytes are not known, and zlib passes it through if it is not gzip. */
static struct unpacker *open_unpacker(int fd, const unsigned char *magic, const char **problem)
{
    if (is_zstd(magic))
        return unpack_zstd(fd, problem);
    return is_gzip(magic) ? unpack_gzip_quickly(fd, problem) : unpack_gzip(fd, problem);
}

bool input_prepare(struct input *input, struct spool *spool,
                   bool (*is_wanted)(const unsigned char *, size_t))
{
    unsigned char magic[4] = { 0 };
    struct stat status;

    input->fd = open(input->path, O_RDONLY | O_CLOEXEC);
    if (input->fd < 0 || fstat(input->fd, &status) < 0)
        return fail_because(input, strerror(errno));
    if (S_ISREG(status.st_mode)) {
        if (pread(input->fd, magic, sizeof magic, 0) < 0)
            return fail_because(input, strerror(errno));
        if (!is_zstd(magic) && !is_gzip(magic)) {
            input->size = (uint64_t)status.st_size;
            return true;
        }
    }

    const char *problem = NULL;
    struct unpacker *unpacker = open_unpacker(input->fd, magic, &problem);
    input->fd = -1;
    input->spool = spool;
    if (!unpacker)
        return fail_because(input, problem);

    bool has_bytes = unpack(input, unpacker, is_wanted);
    unpacker->close(unpacker);
    return has_bytes;
}

static bool read_pieces(struct input *input, char *bytes, size_t size, uint64_t offset)
{
    for (size_t length; size > 0; bytes += length, offset += length, size -= length) {
        uint64_t piece = BUFFER_ITEMS(&input->pieces, uint64_t)[offset / PIECE_SIZE];
        size_t within = offset % PIECE_SIZE;

        length = size < PIECE_SIZE - within ? size : PIECE_SIZE - within;
        if (!spool_read(input->spool, bytes, length, piece + within))
            return fail_because(input, "its unpacked copy is lost");
    }
    return true;
}

bool input_read(struct input *input, void *bytes, size_t size, uint64_t offset)
{
    if (input->spool)
        return read_pieces(input, bytes, size, offset);
    if (input->fd < 0)
        input->fd = open(input->path, O_RDONLY | O_CLOEXEC);

    ssize_t length = input->fd < 0 ? -1 : pread(input->fd, bytes, size, (off_t)offset);
    if (length < 0)
        return fail_because(input, strerror(errno));
    return (size_t)length == size || fail_because(input, "it shrank while it was being read");
}

void input_rest(struct input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}

void input_free(struct input *input)
{
    input_rest(input);
    buffer_free(&input->pieces);
}
