#include "base/containers/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"

enum {
    POSITION_BITS = 56,
    SINGLE_FILE_MAX = 16 << 20
};

static bool fail_to(struct spool *spool, const char *verb)
{
    if (!atomic_flag_test_and_set(&spool->has_logged_error))
        log_error("cannot %s a temporary file in %s: %s", verb, spool->folder, strerror(errno));
    return false;
}

const char *spool_usual_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : P_tmpdir;
}

/* The file has a name for a moment, since cluster file systems lack O_TMPFILE. */
static bool add_file(struct spool *spool)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/.tally-XXXXXX", spool->folder);

    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return false;
    unlink(path);
    spool->files[spool->file_count++] = (struct spool_file){ fd };
    return true;
}

bool spool_open(struct spool *spool, const char *folder)
{
    *spool = (struct spool){ folder, .mutex = PTHREAD_MUTEX_INITIALIZER };
    return add_file(spool) || fail_to(spool, "create");
}

static bool is_better(const struct spool_file *file, const struct spool_file *other)
{
    if (file->writer_count != other->writer_count)
        return file->writer_count < other->writer_count;
    return file->length < other->length;
}

/* Returns the offset of `size` bytes at the end of the file that has the fewest writers. Among
 * those it takes the shortest, since spool_close() waits for the longest. */
static uint64_t begin_writing(struct spool *spool, size_t size)
{
    size_t best = 0;

    pthread_mutex_lock(&spool->mutex);
    for (size_t i = 1; i < spool->file_count; i++)
        if (is_better(&spool->files[i], &spool->files[best]))
            best = i;

    bool wants_more = spool->files[best].writer_count > 0 ||
                      (spool->file_count == 1 && spool->files[0].length > SINGLE_FILE_MAX);
    if (wants_more && spool->file_count < SPOOL_FILES_MAX && add_file(spool))
        best = spool->file_count - 1;

    struct spool_file *file = &spool->files[best];
    uint64_t offset = (uint64_t)best << POSITION_BITS | file->length;
    file->length += size;
    file->writer_count++;
    pthread_mutex_unlock(&spool->mutex);
    return offset;
}

static struct spool_file *file_of(struct spool *spool, uint64_t offset)
{
    return &spool->files[offset >> POSITION_BITS];
}

static off_t position_of(uint64_t offset)
{
    return (off_t)(offset & (((uint64_t)1 << POSITION_BITS) - 1));
}

static void end_writing(struct spool *spool, uint64_t offset)
{
    pthread_mutex_lock(&spool->mutex);
    file_of(spool, offset)->writer_count--;
    pthread_mutex_unlock(&spool->mutex);
}

static bool write_at(struct spool *spool, const char *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file_of(spool, offset)->fd, bytes + done, size - done,
                                 position_of(offset + done));

        if (written < 0)
            return fail_to(spool, "write");
        done += (size_t)written;
    }
    return true;
}

bool spool_append(struct spool *spool, const void *bytes, size_t size, uint64_t *offset)
{
    *offset = begin_writing(spool, size);

    bool is_written = write_at(spool, bytes, size, *offset);
    end_writing(spool, *offset);
    return is_written;
}

bool spool_read(struct spool *spool, void *bytes, size_t size, uint64_t offset)
{
    errno = EIO;
    return pread(file_of(spool, offset)->fd, bytes, size, position_of(offset)) == (ssize_t)size ||
           fail_to(spool, "read");
}

void spool_discard(struct spool *spool, uint64_t offset, size_t size)
{
    fallocate(file_of(spool, offset)->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              position_of(offset), (off_t)size);
}

static void close_file(void *files, size_t index)
{
    close(((struct spool_file *)files)[index].fd);
}

/* Closing a file frees its pages, which is slow enough to be worth doing side by side. */
void spool_close(struct spool *spool)
{
    thread_pool_for_each(spool->file_count, spool->file_count, close_file, spool->files);
    spool->file_count = 0;
}
