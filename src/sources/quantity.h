/* Quantities that the kernel keeps accounts of. Several sources can count some of them, so one can
 * stand in for another. */
#pragma once

#include <stdbool.h>

enum quantity {
    QUANTITY_NONE,
    QUANTITY_CPU_TIME,
    QUANTITY_FAULTS,
    QUANTITY_MINOR_FAULTS,
    QUANTITY_MAJOR_FAULTS,
    QUANTITY_SWITCHES,
    QUANTITY_MIGRATIONS,
    QUANTITY_USER_TIME,
    QUANTITY_SYSTEM_TIME,
    QUANTITY_WALL_TIME,
    QUANTITY_FIRST_IO,
    QUANTITY_CHARACTERS_READ = QUANTITY_FIRST_IO,
    QUANTITY_CHARACTERS_WRITTEN,
    QUANTITY_READ_CALLS,
    QUANTITY_WRITE_CALLS,
    QUANTITY_STORAGE_READ,
    QUANTITY_STORAGE_WRITTEN,
    QUANTITY_STORAGE_SPARED,
    QUANTITY_COUNT,
};

static inline bool is_faults(enum quantity quantity)
{
    return quantity >= QUANTITY_FAULTS && quantity <= QUANTITY_MAJOR_FAULTS;
}

static inline bool is_io(enum quantity quantity)
{
    return quantity >= QUANTITY_FIRST_IO;
}
