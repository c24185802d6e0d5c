/* zstd through libzstd. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/command/log.h"
#include "trace/read/unpack/unpack.h"

struct zstd_span {
    void *bytes;
    size_t size;
    size_t position;
};

static struct {
    void *(*create)(void);
    size_t (*step)(void *context, struct zstd_span *out, struct zstd_span *in);
    unsigned (*is_error)(size_t result);
    const char *(*error_name)(size_t result);
    size_t (*destroy)(void *context);
} zstd;

static const struct library_function zstd_functions[] = {
    { "ZSTD_createDStream", &zstd.create }, { "ZSTD_decompressStream", &zstd.step },
    { "ZSTD_isError", &zstd.is_error },     { "ZSTD_getErrorName", &zstd.error_name },
    { "ZSTD_freeDStream", &zstd.destroy },
};

static struct library libzstd = { "libzstd.so.1", zstd_functions, LENGTH(zstd_functions) };

struct zstd_stream {
    struct unpacker unpacker;
    void *context;
    int fd;
    bool is_within_frame;
    struct zstd_span in;
    char packed[128 << 10];
};

static size_t read_zstd(struct unpacker *unpacker, void *bytes, size_t size)
{
    struct zstd_stream *stream = (struct zstd_stream *)unpacker;
    struct zstd_span out = { bytes, size };

    while (out.position == 0 && !unpacker->problem) {
        if (stream->in.position == stream->in.size) {
            ssize_t length = read(stream->fd, stream->packed, sizeof stream->packed);

            if (length < 0)
                unpacker->problem = strerror(errno);
            if (length < 0 || (length == 0 && !stream->is_within_frame))
                break;
            stream->in = (struct zstd_span){ stream->packed, (size_t)length };
        }

        size_t result = zstd.step(stream->context, &out, &stream->in);
        stream->is_within_frame = result != 0;
        if (zstd.is_error(result))
            unpacker->problem = zstd.error_name(result);
        else if (stream->is_within_frame && stream->in.size == 0 && out.position == 0)
            unpacker->problem = PACKED_DATA_ENDS_EARLY;
    }
    return out.position;
}

static void close_zstd(struct unpacker *unpacker)
{
    struct zstd_stream *stream = (struct zstd_stream *)unpacker;

    zstd.destroy(stream->context);
    close(stream->fd);
    free(stream);
}

struct unpacker *unpack_zstd(int fd, const char **problem)
{
    if (!unpack_load(&libzstd, fd, problem))
        return NULL;

    struct zstd_stream *stream = must_have(calloc(1, sizeof *stream));
    stream->unpacker = (struct unpacker){ read_zstd, close_zstd };
    stream->context = must_have(zstd.create());
    stream->fd = fd;
    return &stream->unpacker;
}
