#include "os/guest_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/own_io.h"

int guest_file_adopt(struct guest_file *file, int fd)
{
    /* A program that has closed its standard streams may yet print. */
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat status = { 0 };

    fstat(fd, &status);
    close(fd);
    *file = (struct guest_file){ moved, status.st_dev, status.st_ino };
    return moved < 0 ? -EMFILE : 0;
}

bool guest_file_is_open(const struct guest_file *file)
{
    struct stat status;

    return file->fd >= 0 && fstat(file->fd, &status) == 0 && status.st_ino == file->inode &&
           status.st_dev == file->device;
}

void guest_file_close(struct guest_file *file)
{
    if (guest_file_is_open(file))
        close(file->fd);
    file->fd = -1;
}

int guest_file_write(const struct guest_file *file, const void *bytes, size_t size, uint64_t offset)
{
    struct rlimit limit;

    if (!guest_file_is_open(file))
        return -EBADF;
    /* Writing past the limit would kill the program with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        ssize_t length = TEMP_FAILURE_RETRY(
            own_io_write(file->fd, (const char *)bytes + done, size - done, offset + done));

        if (length <= 0)
            return length < 0 ? -errno : -EIO;
        done += (size_t)length;
    }
    return 0;
}

int guest_file_read(const struct guest_file *file, void *bytes, size_t size, uint64_t offset)
{
    if (!guest_file_is_open(file))
        return -EBADF;

    ssize_t length = pread(file->fd, bytes, size, (off_t)offset);
    own_io_add_read(length);
    if (length < 0)
        return -errno;
    return (size_t)length == size ? 0 : -EIO;
}
