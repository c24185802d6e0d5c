/* The checksum of the format. It finds damage, and is no defence against forgery. */
#pragma once

#include <endian.h>
#include <string.h>

#include "recording/format.h"

static inline uint64_t checksum_step(uint64_t hash, uint64_t word)
{
    return ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15U;
}

/* A last word that is not whole is filled with zeros. */
static inline uint32_t checksum(uint64_t seed, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = checksum_step(0, seed);
    uint64_t word;

#pragma GCC unroll 4
    for (size_t words = size / 8; words > 0; words--, at += 8) {
        memcpy(&word, at, 8);
        hash = checksum_step(hash, word);
    }
    if (size % 8) {
        word = 0;
        for (size_t i = 0; i < size % 8; i++)
            word |= (uint64_t)at[i] << 8 * i;
        hash = checksum_step(hash, le64toh(word));
    }
    return (uint32_t)(hash >> 32);
}

static inline uint32_t run_facts_checksum(const struct run_facts *facts)
{
    return checksum(1, facts, sizeof *facts);
}

static inline uint32_t run_end_checksum(const struct run_end *end)
{
    return checksum((uint32_t)end->exit_status, end, 4 * sizeof(uint64_t));
}
