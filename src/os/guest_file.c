#include "os/guest_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int guest_file_adopt(struct guest_file *file, int fd)
{
    /* The descriptor must not be 0, 1 or 2: a program that has closed those may still write to
     * them. */
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat status = { 0 };

    fstat(fd, &status);
    close(fd);
    *file = (struct guest_file){ moved, status.st_dev, status.st_ino };
    return moved < 0 ? -EMFILE : 0;
}

bool guest_file_matches(const struct guest_file *file, const struct stat *status)
{
    return status->st_ino == file->inode && status->st_dev == file->device;
}

bool guest_file_is_open(const struct guest_file *file)
{
    struct stat status;

    return file->fd >= 0 && fstat(file->fd, &status) == 0 && guest_file_matches(file, &status);
}

void guest_file_close(struct guest_file *file)
{
    if (guest_file_is_open(file))
        close(file->fd);
    file->fd = -1;
}

bool guest_file_may_reach(uint64_t size)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) < 0 || size <= limit.rlim_cur;
}

int guest_file_write(const struct guest_file *file, const void *bytes, size_t size, uint64_t offset)
{
    if (!guest_file_may_reach(offset + size))
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        if (!guest_file_is_open(file))
            return -EBADF;

        ssize_t length =
            pwrite(file->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (length <= 0)
            return length < 0 ? -errno : -EIO;
        done += (size_t)length;
    }
    return 0;
}
