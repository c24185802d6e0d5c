/* gzip through zlib. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"
#include "trace/read/unpack/unpack.h"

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
        unpacker->problem = code == ZLIB_ENDS_EARLY ? PACKED_DATA_ENDS_EARLY : GZIP_IS_DAMAGED;
    return 0;
}

static void close_gzip(struct unpacker *unpacker)
{
    gz.close(((struct gzip_stream *)unpacker)->file);
    free(unpacker);
}

struct unpacker *unpack_gzip(int fd, const char **problem)
{
    if (!unpack_load(&zlib, fd, problem))
        return NULL;

    struct gzip_stream *stream = must_have(malloc(sizeof *stream));
    *stream = (struct gzip_stream){ { read_gzip, close_gzip }, must_have(gz.open(fd, "rb")) };
    return &stream->unpacker;
}
