#include "trace/read/unpack.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/loader.h"

static const char ENDS_EARLY[] = "the compressed data ends early";

static bool load(struct library *library, int fd, const char **problem)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);

    bool is_loaded = !library->reason[0] && library_load(library);
    pthread_mutex_unlock(&mutex);
    if (!is_loaded) {
        *problem = library->reason;
        close(fd);
    }
    return is_loaded;
}

/* ---- gzip ---- */

enum {
    ZLIB_SYSTEM_ERROR = -1,
    ZLIB_ENDS_EARLY = -5,
    /* zlib withholds all that a call has unpacked if it then meets damage. */
    ZLIB_STEP = 16 << 10
};

static struct {
    void *(*open)(int fd, const char *mode);
    int (*read)(void *file, void *bytes, unsigned size);
    const char *(*error)(void *file, int *code);
    int (*close)(void *file);
} gz;

static const struct library_function zlib_functions[] = {
    { "gzdopen", &gz.open },
    { "gzread", &gz.read },
    { "gzerror", &gz.error },
    { "gzclose", &gz.close },
};

static struct library zlib = { "libz.so.1", zlib_functions, LENGTH(zlib_functions) };

struct gzip_stream {
    struct unpacker unpacker;
    void *file;
};

static size_t read_gzip(struct unpacker *unpacker, void *bytes, size_t size)
{
    void *file = ((struct gzip_stream *)unpacker)->file;
    int length = gz.read(file, bytes, size < ZLIB_STEP ? (unsigned)size : ZLIB_STEP);
    int code;

    if (length > 0)
        return (size_t)length;
    gz.error(file, &code);
    if (code == ZLIB_SYSTEM_ERROR)
        unpacker->problem = strerror(errno);
    else if (code < 0)
        unpacker->problem = code == ZLIB_ENDS_EARLY ? ENDS_EARLY : "the gzip data is damaged";
    return 0;
}

static void close_gzip(struct unpacker *unpacker)
{
    gz.close(((struct gzip_stream *)unpacker)->file);
    free(unpacker);
}

struct unpacker *unpack_gzip(int fd, const char **problem)
{
    if (!load(&zlib, fd, problem))
        return NULL;

    struct gzip_stream *stream = must_have(malloc(sizeof *stream));
    *stream = (struct gzip_stream){ { read_gzip, close_gzip }, must_have(gz.open(fd, "rb")) };
    return &stream->unpacker;
}

/* ---- zstd ---- */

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
            unpacker->problem = ENDS_EARLY;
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
    if (!load(&libzstd, fd, problem))
        return NULL;

    struct zstd_stream *stream = must_have(calloc(1, sizeof *stream));
    stream->unpacker = (struct unpacker){ read_zstd, close_zstd };
    stream->context = must_have(zstd.create());
    stream->fd = fd;
    return &stream->unpacker;
}
