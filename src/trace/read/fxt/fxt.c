#include "trace/read/fxt/fxt.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/command/progress.h"

enum {
    WINDOW_SIZE = 128 << 10,
    ARCHITECTURE_SIZE = 4,
    BLOCK_HEAD_SIZE = 16,
    FIRST_BIG_ENDIAN_ARCHITECTURE = 0x10000,

    BLOCK_INFO = 1,
    BLOCK_KERNEL_32 = 0x100,
    BLOCK_KERNEL_64 = 0x101,
    BLOCK_USER_32 = 0x200,
    BLOCK_USER_64 = 0x201
};

static const bool IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/* What people mistake for a trace. */
static const struct {
    size_t offset;
    const char *magic;
    const char *hint;
} other_formats[] = {
    { 0, "\xfd\x37zXZ", "it is compressed with xz; unpack it first" },
    { 0, "BZh", "it is compressed with bzip2; unpack it first" },
    { 0, "\x28\xb5\x2f\xfd", "zstd is read from files only, and not twice over" },
    { 0, "PK\3\4", "it is a zip archive; unpack it first" },
    { 257, "ustar", "it is a tar archive; unpack it first" },
    { 0, "%EventDef", "it is a Paje trace already" },
    { 0, "version https://git-lfs", "it is a Git LFS pointer; run git lfs pull" },
};

static uint64_t architecture_of(const unsigned char *start)
{
    return fxt_load(start, ARCHITECTURE_SIZE, !IS_BIG_ENDIAN);
}

static bool has_foreign_order(const unsigned char *start)
{
    return (architecture_of(start) >= FIRST_BIG_ENDIAN_ARCHITECTURE) != IS_BIG_ENDIAN;
}

/* There is no magic number. */
static bool begins_like_fxt(const unsigned char *start, size_t size)
{
    return size >= ARCHITECTURE_SIZE + BLOCK_HEAD_SIZE &&
           fxt_load(start + ARCHITECTURE_SIZE + 8, 4, has_foreign_order(start)) == BLOCK_INFO;
}

#define REFUSE(file, ...)                                                                          \
    (snprintf((file)->input.problem, sizeof(file)->input.problem, __VA_ARGS__), false)

static bool refuse_other_format(struct fxt_file *file, const unsigned char *start)
{
    if (file->input.size == 0)
        return REFUSE(file, "the file is empty");
    for (size_t i = 0; i < LENGTH(other_formats); i++)
        if (!memcmp(start + other_formats[i].offset, other_formats[i].magic,
                    strlen(other_formats[i].magic)))
            return REFUSE(file, "not an FxT trace: %s", other_formats[i].hint);
    return REFUSE(file, "not an FxT trace");
}

/* A damaged header need not mean damaged events. Their word size follows from the architecture. */
static bool ignore_header(struct fxt_file *file, const unsigned char *start)
{
    enum {
        I386 = 0,
        ARM = 4,
        MIPS = 6,
        SUPER_H = 7
    };
    uint64_t machine = architecture_of(start);

    file->word_size =
        machine == I386 || machine == ARM || machine == MIPS || machine == SUPER_H ? 4 : 8;
    file->has_damaged_header = true;
    file->events_begin = ARCHITECTURE_SIZE;
    file->events_end = file->input.size;
    return true;
}

static bool read_event_block(struct fxt_file *file, const unsigned char *start)
{
    unsigned char head[BLOCK_HEAD_SIZE + 1]; /* one more byte tells whether anything follows */
    size_t length = sizeof head;
    uint64_t info_size = fxt_load(start + ARCHITECTURE_SIZE, 8, file->is_foreign_order);
    uint64_t offset = ARCHITECTURE_SIZE + info_size;

    if (info_size == 0 || info_size > INT64_MAX)
        return ignore_header(file, start);
    if (!input_read_some(&file->input, head, &length, offset))
        return false;
    if (length < BLOCK_HEAD_SIZE)
        return ignore_header(file, start);

    uint64_t size = fxt_load(head, 8, file->is_foreign_order);
    uint64_t type = fxt_load(head + 8, 4, file->is_foreign_order);
    if (type == BLOCK_KERNEL_32 || type == BLOCK_KERNEL_64)
        return REFUSE(file, "an FxT trace of the kernel, not of StarPU");
    if (type != BLOCK_USER_32 && type != BLOCK_USER_64)
        return ignore_header(file, start);
    file->word_size = type == BLOCK_USER_64 ? 8 : 4;
    file->events_begin = offset + BLOCK_HEAD_SIZE;
    file->events_end =
        size <= BLOCK_HEAD_SIZE || size > INT64_MAX ? file->input.size : offset + size;
    if (length == BLOCK_HEAD_SIZE)
        return REFUSE(file, "no events: the file has only a header");
    return true;
}

bool fxt_open(struct fxt_file *file, struct spool *spool)
{
    unsigned char start[512] = { 0 };
    size_t size = sizeof start;

    if (!input_prepare_for_passes(&file->input, spool, begins_like_fxt) ||
        !input_read_some(&file->input, start, &size, 0))
        return false;
    if (!begins_like_fxt(start, size))
        return refuse_other_format(file, start);
    file->is_foreign_order = has_foreign_order(start);
    return read_event_block(file, start);
}

void fxt_close(struct fxt_file *file)
{
    input_free(&file->input);
    buffer_free(&file->ranges);
}

void fxt_cursor_begin(struct fxt_cursor *cursor, struct fxt_file *file)
{
    unsigned char *window = must_have(malloc(WINDOW_SIZE));

    *cursor = (struct fxt_cursor){ .file = file,
                                   .is_native = file->word_size == 8 && !file->is_foreign_order,
                                   .at = window,
                                   .end = window,
                                   .window = window };
}

void fxt_cursor_end(struct fxt_cursor *cursor)
{
    if (cursor->window)
        input_rest(&cursor->file->input);
    free(cursor->window);
    cursor->window = NULL;
}

void fxt_cursor_want(struct fxt_cursor *cursor, size_t size)
{
    struct input *input = &cursor->file->input;
    size_t kept = (size_t)(cursor->end - cursor->at);
    uint64_t unread = cursor->limit - cursor->end_offset;
    size_t length = unread < WINDOW_SIZE - kept ? unread : WINDOW_SIZE - kept;

    if (kept >= size || length == 0)
        return;
    memmove(cursor->window, cursor->at, kept);
    if (!input_read_some(input, cursor->window + kept, &length, cursor->end_offset)) {
        cursor->has_failed = true;
        cursor->limit = cursor->end_offset;
        length = 0;
    }
    cursor->limit = MIN(cursor->limit, input->size);
    cursor->at = cursor->window;
    cursor->end = cursor->window + kept + length;
    cursor->end_offset += length;
    progress_advance(length);
}

bool fxt_next_slowly(struct fxt_cursor *cursor, struct fxt_record *record)
{
    struct fxt_file *file = cursor->file;

    if (fxt_cursor_offset(cursor) == cursor->limit) {
        if (cursor->next_range == BUFFER_COUNT(&file->ranges, struct fxt_range))
            return false;

        struct fxt_range *ranges = BUFFER_ITEMS(&file->ranges, struct fxt_range);
        cursor->end_offset = ranges[cursor->next_range].begin;
        cursor->limit = ranges[cursor->next_range++].end;
    }
    fxt_cursor_want(cursor, FXT_RECORD_MAX);
    if (cursor->has_failed)
        return false;

    size_t size = fxt_parse(cursor, cursor->at, record);
    cursor->at += size;
    cursor->has_failed = size == 0;
    return size > 0 || REFUSE(file, "it changed while it was being read");
}
