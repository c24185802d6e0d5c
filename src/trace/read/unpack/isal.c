/* gzip through Intel's ISA-L, which unpacks traces almost three times as fast as zlib. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/command/log.h"
#include "trace/read/unpack/unpack.h"

/* The library's struct inflate_state, as far as it is used, with room to grow. */
struct isal_state {
    unsigned char *next_out;
    uint32_t avail_out, total_out;
    const unsigned char *next_in;
    uint64_t bits;
    uint32_t avail_in;
    int32_t bit_count;
    unsigned char tables[21120];
    uint32_t block_state;
    uint32_t dictionary_length, is_last_block;
    uint32_t wrapper;
    unsigned char rest[128 << 10];
};

enum {
    ISAL_GZIP = 1,
    ISAL_FINISHED = 5
};

static struct {
    void (*init)(struct isal_state *state);
    int (*inflate)(struct isal_state *state);
} isal;

struct isal_stream {
    struct unpacker unpacker;
    int fd;
    struct isal_state state;
    unsigned char packed[128 << 10];
};

static const unsigned char MAGIC[] = { 0x1f, 0x8b };

static void begin_member(struct isal_state *state, const unsigned char *bytes, uint32_t size)
{
    isal.init(state);
    state->wrapper = ISAL_GZIP;
    state->next_in = bytes;
    state->avail_in = size;
}

/* The struct's layout depends on how the library was built. One that differs fails this trial. */
static bool passes_trial(void)
{
    static const unsigned char letter_a[] =
        "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x04\0\x43\xbe\xb7\xe8\x01\0\0";
    struct isal_state *state = must_have(calloc(1, sizeof *state));
    unsigned char text[16] = "";

    begin_member(state, letter_a, sizeof letter_a);
    state->next_out = text;
    state->avail_out = sizeof text;

    bool is_right = isal.inflate(state) == 0 && state->block_state == ISAL_FINISHED &&
                    state->total_out == 1 && text[0] == 'a';
    free(state);
    return is_right;
}

static bool is_usable;

static void load(void)
{
    static const struct library_function functions[] = { { "isal_inflate_init", &isal.init },
                                                         { "isal_inflate", &isal.inflate } };
    static struct library library = { "libisal.so.2", functions, LENGTH(functions) };

    is_usable = sizeof(void *) == 8 && library_load(&library) && passes_trial();
}

/* Reads on until there are `wanted` packed bytes. False if the file has fewer. */
static bool fill(struct isal_stream *stream, uint32_t wanted)
{
    struct isal_state *state = &stream->state;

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
    struct isal_state *state = &stream->state;
    size_t length = 0;

    while (length == 0 && !unpacker->problem) {
        if (state->block_state == ISAL_FINISHED) {
            /* As in zlib, what follows a member is ignored unless it is another. */
            if (!fill(stream, sizeof MAGIC) || memcmp(state->next_in, MAGIC, sizeof MAGIC) != 0)
                break;
            begin_member(state, state->next_in, state->avail_in);
        }

        bool has_input = fill(stream, 1);
        state->next_out = bytes;
        state->avail_out = (uint32_t)size;
        if (isal.inflate(state) != 0)
            unpacker->problem = GZIP_IS_DAMAGED;
        length = size - state->avail_out;
        if (!has_input && length == 0 && state->block_state != ISAL_FINISHED && !unpacker->problem)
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
