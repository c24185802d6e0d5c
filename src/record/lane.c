#include "record/lane.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"
#include "os/files.h"

/* ---- The file ---- */

/* The tightest of a few tries, in case one is interrupted. */
int64_t recording_clock_offset_ns(void)
{
    uint64_t least_gap_ns = UINT64_MAX;
    int64_t offset_ns = 0;

    for (int try = 0; try < 5; try++) {
        uint64_t before_ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t wall_ns = clock_ns(CLOCK_REALTIME);
        uint64_t gap_ns = clock_ns(CLOCK_MONOTONIC) - before_ns;

        if (gap_ns < least_gap_ns) {
            least_gap_ns = gap_ns;
            offset_ns = (int64_t)(wall_ns - before_ns - gap_ns / 2);
        }
    }
    return offset_ns;
}

int64_t recording_now_ns(const struct recording *recording)
{
    return (int64_t)clock_ns(CLOCK_MONOTONIC) + recording->clock_offset_ns;
}

void recording_read_boot_id(char *id, size_t size)
{
    memset(id, 0, size);
    if (sys_read(id, size, "/proc/sys/kernel/random/boot_id") < 0)
        gethostname(id, size - 1);
}

static int open_file(struct guest_file *file, const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);

    return fd < 0 ? -errno : guest_file_adopt(file, fd);
}

static bool find_inherited(struct guest_file *file, const char *text)
{
    char *rest = NULL;

    file->fd = text ? (int)strtol(text, &rest, 10) : -1;
    file->device = rest && *rest ? strtoull(rest + 1, &rest, 10) : 0;
    file->inode = rest && *rest ? strtoull(rest + 1, NULL, 10) : 0;
    if (!guest_file_is_open(file))
        file->fd = -1;
    return file->fd >= 0;
}

/* Two machines that wrote one page would undo each other's work. No descriptor comes from another.
 */
static int check_header(const struct guest_file *file, bool is_inherited)
{
    struct file_header header;
    char boot_id[sizeof header.facts.boot_id];
    int result = guest_file_read(file, &header, sizeof header, 0);

    if (result < 0)
        return result;
    if (memcmp(header.magic, RECORDING_MAGIC, sizeof header.magic) != 0 ||
        header.version != RECORDING_VERSION)
        return -EXDEV;
    if (is_inherited)
        return 0;
    recording_read_boot_id(boot_id, sizeof boot_id);
    return memcmp(header.facts.boot_id, boot_id, sizeof boot_id) == 0 ? 0 : -EXDEV;
}

static void *map(const struct guest_file *file, size_t size, uint64_t block)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd,
                (off_t)(block * RECORDING_BLOCK_SIZE));
}

int recording_open(struct recording *recording, const char *path, const char *inherited)
{
    struct recording opened = { .file.fd = -1, .path = strdup(path) };
    bool is_inherited = find_inherited(&opened.file, inherited);
    int result = opened.path ? 0 : -ENOMEM;

    if (result == 0 && !is_inherited)
        result = open_file(&opened.file, path);
    if (result == 0)
        result = check_header(&opened.file, is_inherited);
    if (result == 0 && (opened.header = map(&opened.file, sizeof *opened.header, 0)) == MAP_FAILED)
        result = -errno;
    if (result < 0) {
        guest_file_close(&opened.file);
        free(opened.path);
        return result;
    }
    opened.clock_offset_ns = recording_clock_offset_ns();
    *recording = opened;
    return 0;
}

void recording_tell(const struct recording *recording, enum trouble trouble, const char *format,
                    ...)
{
    char *sentence = recording->header->troubles[trouble];
    char none = '\0';
    va_list arguments;

    if (!atomic_compare_exchange_strong((_Atomic char *)sentence, &none, ' '))
        return;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof *recording->header->troubles, format, arguments);
    va_end(arguments);
}

/* ---- Blocks ---- */

static void make_writable(void *start, size_t size)
{
    enum {
        POPULATE_FOR_WRITING = 23 /* from Linux 5.14 on */
    };
    KEEP_ERRNO;

    madvise(start, size, POPULATE_FOR_WRITING);
}

void lane_avoid_faults(const struct lane *lane)
{
    make_writable(lane->block, sizeof *lane->block);
}

/* With no block to copy, it makes a home: writing it first finds a full disk without a SIGBUS. */
static int add_block_to(const struct guest_file *file, struct lane *lane)
{
    static struct block empty;
    struct file_header *header = lane->recording->header;

    make_writable(header, sizeof *header);

    uint64_t index = atomic_fetch_add(&header->block_count, 1);
    int result = guest_file_write(file, lane->block ? lane->block : &empty, sizeof empty,
                                  index * sizeof empty);

    if (result < 0 || lane->block)
        return result;

    struct block *home = map(file, sizeof *home, index);
    if (home == MAP_FAILED)
        return -errno;
    madvise(home, sizeof *home, MADV_DONTFORK);
    /* Later, these page faults would fall inside the program's regions. */
    explicit_bzero(home, sizeof *home);
    home->used = block_used(0);
    atomic_signal_fence(memory_order_seq_cst);
    home->home = index;
    lane->block = home;
    header->lane_count++;
    return 0;
}

static int add_block(struct lane *lane)
{
    GUEST_CALL;
    struct guest_file reopened = { .fd = -1 };
    const struct recording *recording = lane->recording;
    int result = 0;

    if (guest_file_is_open(&recording->file)) {
        result = add_block_to(&recording->file, lane);
    } else if ((result = open_file(&reopened, recording->path)) == 0) {
        result = reopened.inode == recording->file.inode ? add_block_to(&reopened, lane) : -ESTALE;
        guest_file_close(&reopened);
    }
    if (result < 0)
        recording_tell(recording, TROUBLE_LOST_RECORDS,
                       "recording stopped after %.3f s, and what came later is missing: %s",
                       (double)(recording_now_ns(recording) - recording->header->facts.start_ns) /
                           NS_PER_S,
                       strerror(-result));
    lane->capacity = result < 0 ? 0 : RECORDING_BLOCK_WORDS;
    return result;
}

int lane_open(struct lane *lane, const struct recording *recording)
{
    *lane = (struct lane){ recording };

    int result = add_block(lane);
    if (result == 0)
        lane->seed = block_seed(lane->block->home, 0);
    return result;
}

/* For a draft whose words are there already. */
static void commit_in_place(struct draft *draft, struct lane *lane)
{
    for (size_t count = record_length_of(draft->shape); count > 0; count--)
        draft_add(draft, *draft->next);
    draft_commit(draft, lane);
}

/* Wherever this is cut short, either the home or its copy has every record. */
bool lane_turn_block(struct lane *lane)
{
    struct block *block = lane->block;
    size_t context_length = lane->context_end - lane->context_begin;

    if (lane->capacity == 0 || add_block(lane) < 0)
        return false;
    block->used = block_used(0);
    lane->seed = block_seed(block->home, ++block->sequence);
    memmove(block->words, block->words + lane->context_begin, context_length * 8);
    for (lane->used = 0; lane->used < context_length;) {
        uint64_t head = block->words[lane->used];
        struct draft draft;

        if (draft_begin(&draft, lane, record_type_of(head), record_length_of(head)))
            commit_in_place(&draft, lane);
    }
    lane->context_begin = 0;
    lane->context_end = context_length;
    return true;
}

/* ---- Records ---- */

static size_t count_words(size_t size, const char *const *texts)
{
    size_t text_size = 0;

    for (; texts && *texts; texts++)
        text_size += strlen(*texts) + 1;
    return (size + MIN(text_size, RECORDING_TEXT_MAX) + 7) / 8;
}

void lane_put(struct lane *lane, enum record_type type, const void *bytes, size_t size,
              const char *const *texts)
{
    size_t count = count_words(size, texts);
    struct draft draft;

    if (!draft_begin(&draft, lane, type, count))
        return;

    char *at = (char *)draft.next;
    const char *end = at + count * 8;
    memset(at, 0, count * 8);
    at = size ? mempcpy(at, bytes, size) : at;
    for (; texts && *texts && at < end; texts++)
        at = (char *)mempcpy(at, *texts, MIN(strlen(*texts), (size_t)(end - at - 1))) + 1;
    if (type == RECORD_THREAD)
        lane->context_begin = lane->used;
    commit_in_place(&draft, lane);
    if (type == RECORD_THREAD || type == RECORD_COLUMN)
        lane->context_end = lane->used;
}

void lane_put_thread(struct lane *lane, struct thread_record thread, const char *name)
{
    lane_put(lane, RECORD_THREAD, &thread, sizeof thread, (const char *[]){ name, NULL });
}

bool lane_put_column(struct lane *lane, struct column column)
{
    const char *texts[] = { column.name, column.unit, NULL };
    size_t length = lane->context_end - lane->context_begin;

    if (length + 1 + count_words(sizeof column.record, texts) > RECORDING_CONTEXT_WORDS_MAX) {
        recording_tell(lane->recording, TROUBLE_LOST_EVENTS,
                       "there are too many events: those from %.100s on are left out", column.name);
        return false;
    }
    lane_put(lane, RECORD_COLUMN, &column.record, sizeof column.record, texts);
    return true;
}
