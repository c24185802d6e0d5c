#include "compat/papi/sets/profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compat/papi/errors.h"

/* A scale of 2^17 gives each address a bucket. With no offset, a scale of 2 takes every other
 * address. */
enum {
    SCALE_BITS = 17,
    CATCH_ALL_SCALE = 2,
    RANGES_MAX = 1 << 20
};

struct profile {
    int flags;
    size_t bucket_size;
    uint64_t random_state;
    size_t range_count;
    PAPI_sprofil_t ranges[];
};

static uint32_t next_random(struct profile *profile)
{
    profile->random_state = profile->random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(profile->random_state >> 33);
}

/* Of the ranges that hold the address, the one that begins nearest to it. */
static void *find_bucket(const struct profile *profile, uintptr_t address)
{
    char *found = NULL;
    uintptr_t found_offset = 0;

    for (size_t i = 0; i < profile->range_count; i++) {
        const PAPI_sprofil_t *range = &profile->ranges[i];
        uintptr_t offset = (uintptr_t)range->pr_off;
        uint64_t scaled = 0;

        if (address < offset || (found && offset <= found_offset))
            continue;
        if ((offset != 0 || range->pr_scale != CATCH_ALL_SCALE) &&
            __builtin_mul_overflow(address - offset, range->pr_scale, &scaled))
            continue;
        if (scaled >> SCALE_BITS < range->pr_size / profile->bucket_size) {
            found = (char *)range->pr_base + (scaled >> SCALE_BITS) * profile->bucket_size;
            found_offset = offset;
        }
    }
    return found;
}

static uint64_t load(const void *bucket, size_t size)
{
    if (size == sizeof(uint16_t))
        return *(const uint16_t *)bucket;
    return size == sizeof(uint32_t) ? *(const uint32_t *)bucket : *(const uint64_t *)bucket;
}

/* A full bucket stays full. */
static void store(void *bucket, size_t size, uint64_t value)
{
    if (size == sizeof(uint16_t))
        *(uint16_t *)bucket = (uint16_t)MIN(value, UINT16_MAX);
    else if (size == sizeof(uint32_t))
        *(uint32_t *)bucket = (uint32_t)MIN(value, UINT32_MAX);
    else
        *(uint64_t *)bucket = value;
}

void profile_add(struct profile *profile, const void *address, uint64_t samples)
{
    void *bucket = find_bucket(profile, (uintptr_t)address);

    if (!bucket || (profile->flags & PAPI_PROFIL_RANDOM && next_random(profile) % 4 == 0))
        return;

    uint64_t value = load(bucket, profile->bucket_size);
    if (profile->flags & PAPI_PROFIL_COMPRESS && next_random(profile) % UINT16_MAX < value)
        return;
    store(bucket, profile->bucket_size, value + samples);
}

/* 0 if the flags name several. */
static size_t bucket_size_of(int flags)
{
    switch (flags & PAPI_PROFIL_BUCKETS) {
    case 0:
    case PAPI_PROFIL_BUCKET_16:
        return sizeof(uint16_t);
    case PAPI_PROFIL_BUCKET_32:
        return sizeof(uint32_t);
    case PAPI_PROFIL_BUCKET_64:
        return sizeof(uint64_t);
    default:
        return 0;
    }
}

static int check_ranges(const PAPI_sprofil_t *ranges, int count, int flags)
{
    int known = PAPI_PROFIL_RANDOM | PAPI_PROFIL_WEIGHTED | PAPI_PROFIL_COMPRESS |
                PAPI_PROFIL_BUCKETS | PAPI_PROFIL_FORCE_SW;

    if (flags & (PAPI_PROFIL_DATA_EAR | PAPI_PROFIL_INST_EAR))
        return papi_fail(PAPI_ECMP, "only Itanium had event address registers");
    if (flags & ~known || bucket_size_of(flags) == 0)
        return papi_fail(PAPI_EINVAL, "%#x are no flags of a profile", (unsigned)flags);
    if (!ranges || count < 1 || count > RANGES_MAX)
        return papi_fail(PAPI_EINVAL, "a profile needs from 1 to %d ranges", RANGES_MAX);
    for (int i = 0; i < count; i++)
        if ((!ranges[i].pr_base && ranges[i].pr_size > 0) || ranges[i].pr_scale < CATCH_ALL_SCALE ||
            ranges[i].pr_scale > 1U << SCALE_BITS)
            return papi_fail(PAPI_EINVAL, "range %d needs buckets, and a scale from 2 to 131072",
                             i);
    return PAPI_OK;
}

int profile_create(struct profile **made, const PAPI_sprofil_t *ranges, int range_count, int flags)
{
    int result = check_ranges(ranges, range_count, flags);

    if (result < 0)
        return result;

    size_t ranges_size = (size_t)range_count * sizeof *ranges;
    struct profile *profile = malloc(sizeof *profile + ranges_size);
    if (!profile)
        return papi_fail_no_memory();
    *profile = (struct profile){ flags, bucket_size_of(flags), 0, (size_t)range_count };
    memcpy(profile->ranges, ranges, ranges_size);
    *made = profile;
    return PAPI_OK;
}
