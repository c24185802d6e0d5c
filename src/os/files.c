#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text/text.h"
#include "os/overhead.h"

enum {
    PATH_LENGTH_MAX = 1024,
    CHUNK_SIZE = 1024,
    LINE_LENGTH_MAX = 400
};

PRINTF_LIKE(2, 0) static int make_path(char *full, const char *path, va_list arguments)
{
    const char *root = secure_getenv("TALLY_SYSROOT");
    size_t used = root ? strlen(root) : 0;

    if (used >= PATH_LENGTH_MAX)
        return -ENAMETOOLONG;
    text_copy(full, PATH_LENGTH_MAX, root ? root : "");
    used += (size_t)vsnprintf(full + used, PATH_LENGTH_MAX - used, path, arguments);
    return used < PATH_LENGTH_MAX ? 0 : -ENAMETOOLONG;
}

static int open_at(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? -errno : fd;
}

PRINTF_LIKE(1, 0) static int open_path(const char *path, va_list arguments)
{
    char full[PATH_LENGTH_MAX];
    int result = make_path(full, path, arguments);

    return result < 0 ? result : open_at(AT_FDCWD, full);
}

/* Opens the path that the enclosing function's variable arguments describe. */
#define OPEN_ARGUMENTS(fd, path)                                                                   \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, path);                                                                 \
        (fd) = open_path(path, arguments);                                                         \
        va_end(arguments);                                                                         \
    } while (0)

int sys_open(const char *path, ...)
{
    int fd;

    OPEN_ARGUMENTS(fd, path);
    return fd;
}

FILE *sys_fopen(const char *path, ...)
{
    int fd;

    OPEN_ARGUMENTS(fd, path);
    if (fd < 0)
        return NULL;

    FILE *file = fdopen(fd, "r");
    if (!file)
        close(fd);
    return file;
}

bool sys_exists(const char *path, ...)
{
    char full[PATH_LENGTH_MAX];
    va_list arguments;

    va_start(arguments, path);
    int result = make_path(full, path, arguments);
    va_end(arguments);
    return result == 0 && access(full, F_OK) == 0;
}

/* The helpers below take the result of an open, and close it. */

static int read_bytes(int fd, void *bytes, size_t size)
{
    if (fd < 0)
        return fd;

    ssize_t length = overhead_read(fd, bytes, size);
    int result = length < 0 ? -errno : (int)length;

    close(fd);
    return result;
}

static int read_text(int fd, char *text, size_t size)
{
    int length = read_bytes(fd, text, size - 1);

    text[length > 0 ? length - (text[length - 1] == '\n') : 0] = '\0';
    return length < 0 ? length : 0;
}

static bool take_field(char *line, const char *key, char *value, size_t size)
{
    size_t key_length = strlen(key);

    if (strncmp(line, key, key_length) != 0)
        return false;

    const char *gap = line + key_length;
    size_t gap_length = strspn(gap, " \t:");
    /* "model name : x" does not hold the field "model". */
    bool is_longer_key = strchr(gap, ':') && !memchr(gap, ':', gap_length);

    if (gap_length == 0 || is_longer_key)
        return false;
    text_copy(value, size, gap + gap_length);
    return true;
}

static int read_field(int fd, const char *key, char *value, size_t size)
{
    char chunk[CHUNK_SIZE];
    char line[LINE_LENGTH_MAX + 1];
    size_t used = 0;
    ssize_t length = 0;
    bool found = false;

    value[0] = '\0';
    if (fd < 0)
        return fd;
    while (!found && (length = overhead_read(fd, chunk, sizeof chunk)) > 0) {
        for (ssize_t i = 0; i < length && !found; i++) {
            if (chunk[i] == '\n') {
                line[used] = '\0';
                used = 0;
                found = take_field(line, key, value, size);
            } else if (used < LINE_LENGTH_MAX && (used > 0 || chunk[i] != ' ')) {
                line[used++] = chunk[i];
            }
        }
    }

    int error = length < 0 ? errno : ENODATA;
    close(fd);
    return found ? 0 : -error;
}

int sys_visit_names(int folder, int (*visit)(const char *name, void *context), void *context)
{
    _Alignas(struct dirent64) char entries[1024];
    int result = 0;

    while (result == 0) {
        long length = syscall(SYS_getdents64, folder, entries, sizeof entries);

        if (length <= 0)
            return length < 0 ? -errno : 0;
        for (long at = 0; at < length && result == 0;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);

            result = visit(entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    return result;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static int read_names(int fd, struct name_list *list)
{
    *list = (struct name_list){ 0 };
    if (fd < 0)
        return fd;

    DIR *folder = fdopendir(fd);
    if (!folder) {
        int error = errno;

        close(fd);
        return -error;
    }

    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;

        char *name = strdup(entry->d_name);
        if (name && ARRAY_MAKE_ROOM(list->names, list->count)) {
            list->names[list->count++] = name;
        } else {
            free(name);
            name_list_free(list);
            result = -ENOMEM;
        }
    }
    closedir(folder);
    if (list->count > 1)
        qsort(list->names, list->count, sizeof *list->names, compare_names);
    return result;
}

int sys_read(char *text, size_t size, const char *path, ...)
{
    int fd;

    OPEN_ARGUMENTS(fd, path);
    return read_text(fd, text, size);
}

int sys_read_at(char *text, size_t size, int folder, const char *name)
{
    return read_text(open_at(folder, name), text, size);
}

int sys_read_bytes(void *bytes, size_t size, const char *path, ...)
{
    int fd;

    OPEN_ARGUMENTS(fd, path);
    return read_bytes(fd, bytes, size);
}

int sys_write(const char *text, const char *path, ...)
{
    char full[PATH_LENGTH_MAX];
    va_list arguments;

    va_start(arguments, path);
    int result = make_path(full, path, arguments);
    va_end(arguments);
    if (result < 0)
        return result;

    int fd = open(full, O_WRONLY | O_TRUNC | O_CLOEXEC);
    result = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
    if (fd >= 0)
        close(fd);
    return result;
}

long sys_read_long(long otherwise, const char *path, ...)
{
    char text[32];
    char *end;
    int fd;

    OPEN_ARGUMENTS(fd, path);
    if (read_text(fd, text, sizeof text) < 0)
        return otherwise;

    long number = strtol(text, &end, 10);
    return end == text ? otherwise : number;
}

int sys_read_field(char *value, size_t size, const char *key, const char *path, ...)
{
    int fd;

    OPEN_ARGUMENTS(fd, path);
    return read_field(fd, key, value, size);
}

int sys_read_number(uint64_t *number, const char *key, const char *path, ...)
{
    char value[32];
    int fd;

    OPEN_ARGUMENTS(fd, path);

    int result = read_field(fd, key, value, sizeof value);
    *number = strtoull(value, NULL, text_after(value, "0x") ? 16 : 10);
    return result;
}

bool sys_ran_out(int result)
{
    return result == -EMFILE || result == -ENFILE || result == -ENOMEM;
}

int sys_list(struct name_list *list, const char *path, ...)
{
    int fd;

    OPEN_ARGUMENTS(fd, path);
    return read_names(fd, list);
}

int sys_list_at(struct name_list *list, int folder, const char *name)
{
    return read_names(open_at(folder, name), list);
}

const char *name_list_find(const struct name_list *list, const char *name)
{
    const char *found = NULL;

    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0 || (!found && text_same(list->names[i], name)))
            found = list->names[i];
    return found;
}

void name_list_free(struct name_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct name_list){ 0 };
}
