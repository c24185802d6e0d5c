#include "recorder/names.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "os/pages.h"
#include "recording/checksum.h"
#include "recording/varint.h"

/* A quarter of a table is slots. A name takes at least 32 bytes, so they are never over half full.
 */
enum {
    TABLE_SIZE_MIN = 16 << 10,
    TABLE_GROWTH_MAX = 4 << 20,
    SLOTS_SHARE = 4
};

bool name_table_create(struct name_table *table, size_t room, size_t last_size)
{
    size_t size = TABLE_SIZE_MIN;

    while (size < 4 * room || (size <= last_size && size < TABLE_GROWTH_MAX))
        size *= 2;
    if (size > UINT32_MAX)
        return false;

    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    pages_populate(bytes, size);
    *table = (struct name_table){ .bytes = bytes,
                                  .size = size,
                                  .used = size / SLOTS_SHARE,
                                  .literals = program_read_only_range() };
    return true;
}

void name_table_free(struct name_table *table)
{
    if (table->bytes)
        munmap(table->bytes, table->size);
    table->bytes = NULL;
}

static struct name *name_at(const struct name_table *table, size_t offset)
{
    return (struct name *)(void *)(table->bytes + offset);
}

/* The slot that has the text, or else the free one for it. */
static uint32_t *find_slot(const struct name_table *table, const char *text, size_t length)
{
    uint32_t *slots = (uint32_t *)(void *)table->bytes;
    size_t mask = table->size / SLOTS_SHARE / sizeof *slots - 1;
    /* The checksum's lower bits hardly depend on the last bytes, so it takes another step. */
    size_t index = checksum_step(0, checksum(length, text, length)) >> 32 & mask;

    while (slots[index] && strcmp(text, name_at(table, slots[index])->text) != 0)
        index = (index + 1) & mask;
    return &slots[index];
}

struct name *name_table_find(struct name_table *table, const char *text, size_t length)
{
    uint32_t offset = *find_slot(table, text, length);

    if (!offset)
        return NULL;

    struct name *name = name_at(table, offset);
    if ((uintptr_t)text - table->literals.start < table->literals.size)
        name->literal = text;
    table->recent[name_table_recent_index(text)] = name;
    return name;
}

struct name *name_table_add(struct name_table *table, const char *text, size_t length)
{
    struct name *name = name_at(table, table->used);
    uint8_t varint[VARINT_SIZE_MAX];

    table->used += name_table_room(length);
    name->number = table->count++ % NAMES_MAX;
    name->varint_size = (uint8_t)(varint_put(varint, name->number) - varint);
    memcpy(name->varint, varint, sizeof name->varint);
    memcpy(name->text, text, length + 1);
    atomic_signal_fence(memory_order_seq_cst);
    return name;
}

void name_table_publish(struct name_table *table, const struct name *name, size_t length)
{
    atomic_signal_fence(memory_order_seq_cst);
    *find_slot(table, name->text, length) = (uint32_t)((const char *)name - table->bytes);
}
