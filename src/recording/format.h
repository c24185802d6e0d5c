/* The files of a recording. docs/recording-format.md describes them, and says what may change. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define RECORDING_MAGIC "TALLYREC"
#define RECORDING_SUFFIX ".tally"
#define RECORDING_FILE_PATTERN "*" RECORDING_SUFFIX "?(.gz|.zst)" /* for FNM_EXTMATCH */

#define RECORDING_NO_COUNT INT64_MIN

enum {
    RECORDING_VERSION = 1,

    RECORDING_BLOCK_SIZE = 64 << 10,
    RECORDING_BLOCK_WORDS = RECORDING_BLOCK_SIZE / 8 - 3,

    /* A block has room for the most of both. */
    RECORDING_TEXT_MAX = 32 << 10,
    RECORDING_CONTEXT_WORDS_MAX = 3 << 10,

    RECORDING_SAMPLER = 0 /* the number of the "thread" that has the samples */
};

/* Times are nanoseconds since 1970. */
struct run_facts {
    uint64_t run;
    int32_t rank;
    int32_t rank_count; /* 0 if it is not known */
    int64_t start_ns;
    int64_t clock_error_ns; /* -1 if nothing keeps the host's clock right */
    char boot_id[40];
    char host[72];
    char command[368];
};

enum trouble {
    TROUBLE_LOST_RECORDS,
    TROUBLE_LOST_EVENTS,
    TROUBLE_COUNT
};

struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t check; /* of the facts */
    struct run_facts facts;

    atomic_uint block_count; /* given out so far, with the header's own */
    atomic_uint lane_count;
    atomic_uint thread_count;
    uint32_t reserved;
    char troubles[TROUBLE_COUNT][400]; /* their room is there even when the disk is full */
};

/* A lane is a sequence of blocks. They all name one of them, its home, which tells lanes apart. */
struct block {
    uint64_t home; /* that block's index; 0 in one that was never written */
    uint64_t sequence;
    uint64_t used; /* words; the upper half is the complement of the lower */
    uint64_t words[RECORDING_BLOCK_WORDS];
};

/* Each with the struct that its words begin with, and what follows that. */
enum record_type {
    RECORD_THREAD = 1, /* thread_record; name */
    RECORD_COLUMN,     /* column_record; name, unit */
    RECORD_BEGIN,      /* time; name */
    RECORD_END,        /* counts_record */
    RECORD_SAMPLE,     /* the interval's length; counts_record */
    RECORD_METRIC,     /* column_record; name, unit, formula, the name of each term */
    RECORD_NOTE,       /* text */
    RECORD_FINISH,     /* finish_record */
    RECORD_ABANDON     /* nothing; the innermost region will never end */
};

struct thread_record {
    uint32_t number; /* within the rank */
    int32_t process, thread;
    uint32_t reserved;
};

enum column_flag {
    COLUMN_GAUGE = 1,
    COLUMN_MACHINE_WIDE = 2,
    COLUMN_METRIC = 4,
    COLUMN_SIGNED = 8 /* it may fall as well as rise */
};

struct column_record {
    uint64_t flags;
    double scale;
};

struct counts_record {
    int64_t time_ns;
    uint64_t estimates; /* of column_bit() */
    int64_t counts[];
};

struct finish_record {
    int64_t time_ns;
    int64_t exit_status;
};

/* The last bit stands for all further columns. */
static inline uint64_t column_bit(size_t column)
{
    return 1ULL << (column < 63 ? column : 63);
}

static inline uint64_t block_used(uint32_t words)
{
    return (uint64_t)~words << 32 | words;
}

/* With this in each check, a record of another block does not pass. */
static inline uint64_t block_seed(uint64_t home, uint64_t sequence)
{
    return home << 32 ^ sequence << 1 ^ 1;
}

static inline uint64_t check_step(uint64_t hash, uint64_t word)
{
    return ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15U;
}

static inline uint32_t recording_check(uint64_t seed, const void *words, size_t count)
{
    typedef uint64_t __attribute__((may_alias)) any_word;
    uint64_t hash = check_step(0, seed);

    for (size_t i = 0; i < count; i++)
        hash = check_step(hash, ((const any_word *)words)[i]);
    return (uint32_t)(hash >> 32);
}

static inline uint64_t record_shape(unsigned type, size_t count)
{
    return count << 16 | type;
}

/* The word before a record's own: 16 bits of type, 16 of length, and 32 of check. */
static inline uint64_t record_head(uint64_t seed, unsigned type, const uint64_t *words,
                                   size_t count)
{
    uint64_t shape = record_shape(type, count);

    return (uint64_t)recording_check(seed ^ shape << 16, words, count) << 32 | shape;
}

static inline unsigned record_type_of(uint64_t head)
{
    return head & 0xffff;
}

static inline size_t record_length_of(uint64_t head)
{
    return head >> 16 & 0xffff;
}

static inline uint32_t run_facts_check(const struct run_facts *facts)
{
    return recording_check(1, facts, sizeof *facts / 8);
}

_Static_assert(sizeof(struct block) == RECORDING_BLOCK_SIZE, "a block fills its place");
_Static_assert(sizeof(struct file_header) == 1344, "the layout is the format");
