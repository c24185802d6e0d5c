#include "os/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int shared_memory_create(struct guest_file *memory, const char *label, uint64_t *size)
{
    int fd = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct rlimit limit;

    memory->fd = -1;
    if (fd < 0)
        return -errno;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
        *size = MIN(*size, limit.rlim_cur);
    if (ftruncate(fd, (off_t)*size) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0) {
        int error = errno;

        close(fd);
        return -error;
    }
    return guest_file_adopt(memory, fd);
}

void shared_memory_name(char *name, const struct guest_file *memory, int fd)
{
    snprintf(name, SHARED_MEMORY_NAME_SIZE, "%d:%d:%ju:%ju", getpid(), fd,
             (uintmax_t)memory->device, (uintmax_t)memory->inode);
}

static uintmax_t take_number(const char **text)
{
    char *rest;
    uintmax_t number = strtoumax(*text, &rest, 10);

    *text = rest + (*rest == ':');
    return number;
}

int shared_memory_open(const char *name)
{
    int maker = (int)take_number(&name);
    struct guest_file memory;
    struct stat status;
    char path[64];

    memory.fd = (int)take_number(&name);
    memory.device = take_number(&name);
    memory.inode = take_number(&name);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", maker, memory.fd);

    /* The process id and the descriptor may both have been reused by now, and opening a device can
     * have side effects. */
    if (guest_file_is_open(&memory))
        memory.fd = fcntl(memory.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    else if (stat(path, &status) == 0 && guest_file_matches(&memory, &status))
        memory.fd = open(path, O_RDWR | O_CLOEXEC);
    else
        return -ESRCH;
    if (memory.fd < 0)
        return -errno;
    return guest_file_is_open(&memory) ? memory.fd : -EBADF;
}
