/* The C library's calls that appio counts, with the names that _FORTIFY_SOURCE and large-file
 * support give them. Each passes its call on unchanged. */

/* With these, the headers would define or rename the functions that are defined here. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sources/appio/preload/measure.h"

#define EXPORT __attribute__((visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name): the names are the C library's */

ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room);
ssize_t __recv_chk(int fd, void *bytes, size_t size, size_t room, int flags);
size_t __fread_chk(void *items, size_t room, size_t size, size_t count, FILE *stream);
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);

/* clang-format off */
#define WRAPPED(EACH) \
    EACH(read) EACH(__read_chk) EACH(write) EACH(recv) EACH(__recv_chk) \
    EACH(fread) EACH(__fread_chk) EACH(fwrite) \
    EACH(open) EACH(open64) EACH(__open_2) EACH(__open64_2) EACH(close) \
    EACH(select) EACH(lseek) EACH(lseek64)
/* clang-format on */

#define DECLARE_ORIGINAL(name) static void *_Atomic original_##name;
WRAPPED(DECLARE_ORIGINAL)

static void *find_original(void *_Atomic *original, const char *name)
{
    if (!*original)
        *original = dlsym(RTLD_NEXT, name);
    return *original;
}

/* Another library's constructor may call a wrapper before find_originals() has run. */
#define ORIGINAL(name) ((__typeof__(&(name)))find_original(&original_##name, #name))

/* dlsym() is not safe in a signal handler, where a wrapper may first be called. */
__attribute__((constructor)) static void find_originals(void)
{
#define FIND_ORIGINAL(name) find_original(&original_##name, #name);
    WRAPPED(FIND_ORIGINAL)
}

/* ---- Descriptors' bytes ---- */

EXPORT ssize_t read(int fd, void *bytes, size_t size)
{
    struct measurement measurement = measure_begin_transfer(APPIO_READ, fd, size);
    ssize_t result = ORIGINAL(read)(fd, bytes, size);

    measure_end(&measurement, result);
    return result;
}

EXPORT ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room)
{
    struct measurement measurement = measure_begin_transfer(APPIO_READ, fd, size);
    ssize_t result = ORIGINAL(__read_chk)(fd, bytes, size, room);

    measure_end(&measurement, result);
    return result;
}

EXPORT ssize_t write(int fd, const void *bytes, size_t size)
{
    struct measurement measurement = measure_begin_transfer(APPIO_WRITE, fd, size);
    ssize_t result = ORIGINAL(write)(fd, bytes, size);

    measure_end(&measurement, result);
    return result;
}

EXPORT ssize_t recv(int fd, void *bytes, size_t size, int flags)
{
    struct measurement measurement = measure_begin_transfer(APPIO_RECV, fd, size);
    ssize_t result = ORIGINAL(recv)(fd, bytes, size, flags);

    measure_end(&measurement, result);
    return result;
}

EXPORT ssize_t __recv_chk(int fd, void *bytes, size_t size, size_t room, int flags)
{
    struct measurement measurement = measure_begin_transfer(APPIO_RECV, fd, size);
    ssize_t result = ORIGINAL(__recv_chk)(fd, bytes, size, room, flags);

    measure_end(&measurement, result);
    return result;
}

/* ---- Streams ---- */

/* fread() and fwrite() return 0 both at the end of the file and on an error. */
static void end_on_stream(const struct measurement *measurement, size_t bytes, FILE *stream)
{
    if (!measurement->is_counted)
        return;

    bool gave_nothing = bytes == 0 && measurement->bytes_asked > 0;
    bool has_failed = gave_nothing && (measurement->call == APPIO_WRITE || !feof(stream));
    measure_end(measurement, has_failed ? -1 : (int64_t)bytes);
}

EXPORT size_t fread(void *items, size_t size, size_t count, FILE *stream)
{
    struct measurement measurement = measure_begin(APPIO_READ, size * count);
    size_t result = ORIGINAL(fread)(items, size, count, stream);

    end_on_stream(&measurement, size * result, stream);
    return result;
}

EXPORT size_t __fread_chk(void *items, size_t room, size_t size, size_t count, FILE *stream)
{
    struct measurement measurement = measure_begin(APPIO_READ, size * count);
    size_t result = ORIGINAL(__fread_chk)(items, room, size, count, stream);

    end_on_stream(&measurement, size * result, stream);
    return result;
}

EXPORT size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    struct measurement measurement = measure_begin(APPIO_WRITE, size * count);
    size_t result = ORIGINAL(fwrite)(items, size, count, stream);

    end_on_stream(&measurement, size * result, stream);
    return result;
}

/* ---- Opening and closing ---- */

static int open_with(__typeof__(&open) original, const char *path, int flags, va_list rest)
{
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    struct measurement measurement = measure_begin(APPIO_OPEN, 0);
    int result = original(path, flags, mode);

    measure_end(&measurement, result);
    return result;
}

EXPORT int open(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    int result = open_with(ORIGINAL(open), path, flags, rest);
    va_end(rest);
    return result;
}

EXPORT int open64(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    int result = open_with(ORIGINAL(open64), path, flags, rest);
    va_end(rest);
    return result;
}

EXPORT int __open_2(const char *path, int flags)
{
    struct measurement measurement = measure_begin(APPIO_OPEN, 0);
    int result = ORIGINAL(__open_2)(path, flags);

    measure_end(&measurement, result);
    return result;
}

EXPORT int __open64_2(const char *path, int flags)
{
    struct measurement measurement = measure_begin(APPIO_OPEN, 0);
    int result = ORIGINAL(__open64_2)(path, flags);

    measure_end(&measurement, result);
    return result;
}

EXPORT int close(int fd)
{
    struct measurement measurement = measure_begin(APPIO_CLOSE, 0);
    int result = ORIGINAL(close)(fd);

    measure_end(&measurement, result);
    return result;
}

/* ---- Waiting and seeking ---- */

EXPORT int select(int count, fd_set *readers, fd_set *writers, fd_set *others,
                  struct timeval *limit)
{
    struct measurement measurement = measure_begin(APPIO_SELECT, 0);
    int result = ORIGINAL(select)(count, readers, writers, others, limit);

    measure_end(&measurement, result);
    return result;
}

static uint64_t without_sign(int64_t offset)
{
    return offset < 0 ? -(uint64_t)offset : (uint64_t)offset;
}

EXPORT off_t lseek(int fd, off_t offset, int origin)
{
    struct measurement measurement = measure_begin(APPIO_SEEK, without_sign(offset));
    off_t result = ORIGINAL(lseek)(fd, offset, origin);

    measure_end(&measurement, result);
    return result;
}

EXPORT off64_t lseek64(int fd, off64_t offset, int origin)
{
    struct measurement measurement = measure_begin(APPIO_SEEK, without_sign(offset));
    off64_t result = ORIGINAL(lseek64)(fd, offset, origin);

    measure_end(&measurement, result);
    return result;
}

/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
