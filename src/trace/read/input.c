#include "trace/read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command/progress.h"
#include "base/text/text.h"
#include "trace/read/unpack/packed_file.h"

#define SHRANK "it shrank while it was being read"

static bool fail_because(struct input *input, const char *problem)
{
    text_copy(input->problem, sizeof input->problem, problem);
    return false;
}

static bool open_file(struct input *input)
{
    if (input->fd < 0)
        input->fd = open(input->path, O_RDONLY | O_CLOEXEC);
    return input->fd >= 0 || fail_because(input, strerror(errno));
}

/* ---- Unpacking ---- */

static void replace_packed(struct input *input, struct packed_file *packed)
{
    pthread_mutex_lock(&input->unpacking);
    packed_file_close(input->packed);
    input->packed = packed;
    pthread_mutex_unlock(&input->unpacking);
}

static bool begin_unpacking(struct input *input)
{
    const char *problem = NULL;

    if (!open_file(input))
        return false;
    replace_packed(input, packed_file_open(input->fd, input->magic, &problem));
    input->fd = -1;
    return input->packed || fail_because(input, problem);
}

static bool advance(struct input *input)
{
    if (packed_file_advance_if_ready(input->packed))
        return true;
    pthread_mutex_lock(&input->unpacking);

    bool has_more = packed_file_advance(input->packed);
    pthread_mutex_unlock(&input->unpacking);
    return has_more;
}

bool input_unpack_ahead(struct input *input)
{
    pthread_mutex_lock(&input->unpacking);

    bool has_worked = input->packed && packed_file_unpack_ahead(input->packed);
    pthread_mutex_unlock(&input->unpacking);
    return has_worked;
}

/* The piece at hand is the last. */
static void note_end(struct input *input)
{
    const struct packed_file *packed = input->packed;

    input->size = packed->offset + packed->piece->length;
    if (packed->unpacker->problem)
        fail_because(input, packed->unpacker->problem);
}

/* Several files are unpacked into the spool at once, so each lies there in pieces. */
static bool unpack_into(struct input *input, struct spool *spool, input_filter *is_wanted)
{
    struct packed_file *packed = input->packed;
    bool wants_all = !is_wanted || is_wanted(packed->piece->bytes, packed->piece->length);

    input->spool = spool;
    do {
        if (!spool_append(spool, packed->piece->bytes, packed->piece->length,
                          BUFFER_ADD(&input->pieces, uint64_t, 0)))
            return fail_because(input, "it could not be unpacked");
        progress_advance(packed->piece->length);
    } while (wants_all && advance(input));
    note_end(input);
    return true;
}

static bool prepare(struct input *input, struct spool *spool, input_filter *is_wanted,
                    bool may_unpack_anew)
{
    struct stat status;

    input->fd = -1;
    if (!open_file(input) || fstat(input->fd, &status) < 0)
        return fail_because(input, strerror(errno));
    if (S_ISREG(status.st_mode)) {
        if (pread(input->fd, input->magic, sizeof input->magic, 0) < 0)
            return fail_because(input, strerror(errno));
        if (!is_packed(input->magic)) {
            input->size = (uint64_t)status.st_size;
            return true;
        }
    }
    input->is_unpacked = true;
    if (!begin_unpacking(input))
        return false;
    if (input->packed->piece->length == 0) {
        note_end(input);
        return !input->problem[0];
    }
    if (may_unpack_anew && S_ISREG(status.st_mode)) {
        input->size = INPUT_SIZE_UNKNOWN;
        return true;
    }

    bool is_stored = unpack_into(input, spool, is_wanted);
    input_rest(input);
    return is_stored;
}

bool input_prepare(struct input *input, struct spool *spool, input_filter *is_wanted)
{
    return prepare(input, spool, is_wanted, false);
}

bool input_prepare_for_passes(struct input *input, struct spool *spool, input_filter *is_wanted)
{
    return prepare(input, spool, is_wanted, true);
}

/* ---- Reading ---- */

static bool read_plain(struct input *input, void *bytes, size_t size, uint64_t offset)
{
    ssize_t length = open_file(input) ? pread(input->fd, bytes, size, (off_t)offset) : -1;

    if (length < 0)
        return fail_because(input, strerror(errno));
    return (size_t)length == size || fail_because(input, SHRANK);
}

static bool read_spooled(struct input *input, char *bytes, size_t size, uint64_t offset)
{
    for (size_t length; size > 0; bytes += length, offset += length, size -= length) {
        uint64_t piece = BUFFER_ITEMS(&input->pieces, uint64_t)[offset / PIECE_SIZE];
        size_t within = offset % PIECE_SIZE;

        length = MIN(size, PIECE_SIZE - within);
        if (!spool_read(input->spool, bytes, length, piece + within))
            return fail_because(input, "its unpacked copy is lost");
    }
    return true;
}

static bool read_packed(struct input *input, char *bytes, size_t *size, uint64_t offset)
{
    size_t done = 0;

    if ((!input->packed || offset < input->packed->offset) && !begin_unpacking(input))
        return false;
    for (struct packed_file *packed = input->packed; done < *size;) {
        uint64_t within = offset + done - packed->offset;

        if (within < packed->piece->length) {
            size_t length = MIN(*size - done, packed->piece->length - within);

            memcpy(bytes + done, packed->piece->bytes + within, length);
            done += length;
        } else if (!advance(input)) {
            if (input->size != INPUT_SIZE_UNKNOWN)
                return fail_because(input, SHRANK);
            note_end(input);
            *size = done;
        }
    }
    return true;
}

bool input_read_some(struct input *input, void *bytes, size_t *size, uint64_t offset)
{
    *size = offset < input->size ? MIN(*size, input->size - offset) : 0;
    if (*size == 0)
        return true;
    if (input->spool)
        return read_spooled(input, bytes, *size, offset);
    if (input->is_unpacked)
        return read_packed(input, bytes, size, offset);
    return read_plain(input, bytes, *size, offset);
}

bool input_read(struct input *input, void *bytes, size_t size, uint64_t offset)
{
    size_t length = size;

    return input_read_some(input, bytes, &length, offset) &&
           (length == size || fail_because(input, SHRANK));
}

uint64_t input_find_size(struct input *input)
{
    if (input->size != INPUT_SIZE_UNKNOWN)
        return input->size;
    if (!input->packed && !begin_unpacking(input))
        return input->size = 0;
    while (advance(input))
        continue;
    note_end(input);
    return input->size;
}

void input_rest(struct input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
    replace_packed(input, NULL);
}

void input_free(struct input *input)
{
    input_rest(input);
    buffer_free(&input->pieces);
}
