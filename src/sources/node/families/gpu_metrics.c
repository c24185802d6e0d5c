#include "sources/node/families/gpu_metrics.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "os/files.h"

/* The start of the file. The energy comes early in every version. */
struct file {
    uint8_t bytes[1024];
    size_t length;
};

/* The header is the size in two bytes, and then the two parts of the version. */
enum {
    MAJOR_VERSION_OFFSET = 2,
    MINOR_VERSION_OFFSET = 3,
    HEADER_SIZE = 4
};

static bool read_u64(uint64_t *number, const struct file *file, size_t offset)
{
    if (offset + sizeof *number > file->length)
        return false;
    memcpy(number, file->bytes + offset, sizeof *number);
    return true;
}

/* Version 1.9 has a count of attributes in four bytes. Each attribute is then a descriptor of eight
 * bytes and its values, with no padding. Returns the energy's offset, or 0. */
static size_t find_energy_attribute(const struct file *file)
{
    enum {
        ID_ENERGY = 7,
        TYPE_U64 = 6,
        TYPE_COUNT = 8
    };
    size_t offset = HEADER_SIZE + sizeof(uint32_t);
    uint64_t descriptor;

    while (read_u64(&descriptor, file, offset)) {
        size_t value_count = descriptor & 0x3ff;
        unsigned id = descriptor >> 10 & 0x3ff;
        unsigned type = descriptor >> 20 & 0xf;

        offset += sizeof descriptor;
        if (type >= TYPE_COUNT || value_count == 0)
            return 0;
        if (id == ID_ENERGY)
            return type == TYPE_U64 && value_count == 1 ? offset : 0;
        /* The types are an unsigned and a signed one of 1, 2, 4 and 8 bytes. */
        offset += value_count << (type / 2);
    }
    return 0;
}

/* Returns the energy's offset, or 0. */
static size_t find_energy(const struct file *file)
{
    enum {
        VERSION_WITH_ATTRIBUTES = 9
    };
    static const uint8_t offsets[] = {
        [1] = 24, [2] = 24, [3] = 24, [4] = 24, [5] = 88, [6] = 16, [7] = 24, [8] = 24
    };

    if (file->length < HEADER_SIZE || file->bytes[MAJOR_VERSION_OFFSET] != 1)
        return 0;

    size_t version = file->bytes[MINOR_VERSION_OFFSET];
    if (version == VERSION_WITH_ATTRIBUTES)
        return find_energy_attribute(file);
    return version < LENGTH(offsets) ? offsets[version] : 0;
}

int gpu_metrics_read_energy(uint64_t *energy, const char *path)
{
    struct file file;
    int length = sys_read_bytes(file.bytes, sizeof file.bytes, "%s", path);

    if (length < 0)
        return length;
    file.length = (size_t)length;

    size_t offset = find_energy(&file);
    if (offset == 0 || !read_u64(energy, &file, offset))
        return -ENODATA;
    /* The driver and the firmware fill an unknown value in this way. */
    return *energy == UINT64_MAX || *energy == 0 ? -ENODATA : 0;
}
