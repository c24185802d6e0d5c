/* gzip through Intel's ISA-L, which unpacks traces almost three times as fast as zlib. */
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/command/log.h"
#include "trace/read/unpack/unpack.h"

static struct {
    __typeof__(isal_inflate_init) *init;
    __typeof__(isal_inflate) *inflate;
} isal;

/* At an invalid code, ISA-L counts the output of the match that it was reading, and has not written
 * it. It states no bound; up to 524 bytes have been seen. */
static const size_t UNWRITTEN_MAX = 4 << 10;

struct isal_stream {
    struct unpacker unpacker;
    int fd;
    struct inflate_state state;
    unsigned char packed[128 << 10];
};

static const unsigned char MAGIC[] = { 0x1f, 0x8b };

static void begin_member(struct inflate_state *state, unsigned char *bytes, uint32_t size)
{
    isal.init(state);
    state->crc_flag = ISAL_GZIP;
    state->next_in = bytes;
    state->avail_in = size;
}

static bool is_usable;

static void load(void)
{
    static const struct library_function functions[] = { { "isal_inflate_init", &isal.init },
                                                         { "isal_inflate", &isal.inflate } };
    static struct library library = { "libisal.so.2", functions, LENGTH(functions) };

    is_usable = library_load(&library);
}

/* Reads on until there are `wanted` packed bytes. False if the file has fewer. */
static bool fill(struct isal_stream *stream, uint32_t wanted)
{
    struct inflate_state *state = &stream->state;

    while (state->avail_in < wanted) {
        state->next_in = memmove(stream->packed, state->next_in, state->avail_in);

        ssize_t length = read(stream->fd, stream->packed + state->avail_in,
                              sizeof stream->packed - state->avail_in);
        if (length < 0)
            stream->unpacker.problem = strerror(errno);
        if (length <= 0)
            return false;
        state->avail_in += (uint32_t)length;
    }
    return true;
}

static size_t read_isal(struct unpacker *unpacker, void *bytes, size_t size)
{
    struct isal_stream *stream = (struct isal_stream *)unpacker;
    struct inflate_state *state = &stream->state;
    size_t length = 0;

    while (length == 0 && !unpacker->problem) {
        if (state->block_state == ISAL_BLOCK_FINISH) {
            /* As in zlib, what follows a member is ignored unless it is another. */
            if (!fill(stream, sizeof MAGIC) || memcmp(state->next_in, MAGIC, sizeof MAGIC) != 0)
                break;
            begin_member(state, state->next_in, state->avail_in);
        }

        bool has_input = fill(stream, 1);
        state->next_out = bytes;
        state->avail_out = (uint32_t)size;

        int result = isal.inflate(state);
        length = size - state->avail_out;
        if (result != ISAL_DECOMP_OK)
            unpacker->problem = GZIP_IS_DAMAGED;
        if (result != ISAL_DECOMP_OK && result != ISAL_INCORRECT_CHECKSUM)
            length -= MIN(length, UNWRITTEN_MAX);
        if (!has_input && length == 0 && state->block_state != ISAL_BLOCK_FINISH &&
            !unpacker->problem)
            unpacker->problem = PACKED_DATA_ENDS_EARLY;
    }
    return length;
}

static void close_isal(struct unpacker *unpacker)
{
    close(((struct isal_stream *)unpacker)->fd);
    free(unpacker);
}

struct unpacker *unpack_gzip_quickly(int fd, const char **problem)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    if (!is_usable)
        return unpack_gzip(fd, problem);

    struct isal_stream *stream = must_have(malloc(sizeof *stream));
    stream->unpacker = (struct unpacker){ read_isal, close_isal };
    stream->fd = fd;
    begin_member(&stream->state, stream->packed, 0);
    return &stream->unpacker;
}
