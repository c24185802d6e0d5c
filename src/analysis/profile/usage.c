#include "analysis/profile/usage.h"

__extension__ typedef unsigned __int128 unsigned_wide;

/* The numbers follow it: calls, unfinished calls, portion, concurrency, and then for each amount
 * that was measured its id and flags, the calls that lack it, and its inclusive and inner sums. */
struct packed_head {
    const struct slice_kind *kind;
    const struct track *track;
    uint32_t size; /* with the numbers */
} __attribute__((packed));

enum {
    IS_ESTIMATE = 1,
    LACKS_EXCLUSIVE = 2,
    FLAG_BITS = 2,
    NUMBER_SIZE_MAX = 19
};

/* Seven bits to a byte, with the sign in the lowest bit. */
static void pack_number(struct buffer *out, wide number)
{
    unsigned_wide bits = (unsigned_wide)number << 1 ^ (number < 0 ? ~(unsigned_wide)0 : 0);
    char *end = buffer_reserve(out, NUMBER_SIZE_MAX);

    for (; bits > 0x7f; bits >>= 7)
        *end++ = (char)(bits | 0x80);
    *end++ = (char)bits;
    out->length = (size_t)(end - out->bytes);
}

static ALWAYS_INLINE wide unpack_number(const char **at)
{
    unsigned_wide bits = 0;
    unsigned char byte = 0x80;

    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = (unsigned char)*(*at)++;
        bits |= (unsigned_wide)(byte & 0x7f) << shift;
    }
    return (wide)(bits >> 1 ^ -(bits & 1));
}

void usage_pack(struct buffer *out, const struct usage *usage, const uint32_t *ids)
{
    size_t start = out->length;

    buffer_extend(out, sizeof(struct packed_head));
    pack_number(out, usage->calls);
    pack_number(out, usage->unfinished_calls);
    pack_number(out, usage->portion_ns);
    pack_number(out, usage->concurrency);
    for (size_t i = 0; i < usage->amount_count; i++) {
        const struct amount *amount = &usage->amounts[i];

        if (amount->measured_calls == 0)
            continue;
        pack_number(out, (uint64_t)ids[i] << FLAG_BITS | (amount->is_estimate ? IS_ESTIMATE : 0) |
                             (amount->lacks_exclusive ? LACKS_EXCLUSIVE : 0));
        pack_number(out, (wide)usage->calls - amount->measured_calls);
        pack_number(out, amount->inclusive);
        pack_number(out, amount->inclusive - amount->exclusive);
    }
    *(struct packed_head *)(out->bytes + start) =
        (struct packed_head){ usage->kind, usage->track, (uint32_t)(out->length - start) };
}

const struct slice_kind *packed_kind(const char *packed)
{
    return ((const struct packed_head *)packed)->kind;
}

const struct track *packed_track(const char *packed)
{
    return ((const struct packed_head *)packed)->track;
}

const char *packed_next(const char *packed)
{
    return packed + ((const struct packed_head *)packed)->size;
}

wide usage_add_packed(struct usage *sum, const char *packed, const uint32_t *places)
{
    const char *at = packed + sizeof(struct packed_head);
    uint64_t calls = (uint64_t)unpack_number(&at);
    wide time_ns = 0;

    sum->calls += calls;
    sum->unfinished_calls += (uint64_t)unpack_number(&at);
    sum->portion_ns += unpack_number(&at);
    sum->concurrency = (uint32_t)unpack_number(&at);
    for (const char *end = packed_next(packed); at < end;) {
        uint64_t tag = (uint64_t)unpack_number(&at);
        struct amount *amount = &sum->amounts[places[tag >> FLAG_BITS]];

        amount->is_estimate |= (tag & IS_ESTIMATE) != 0;
        amount->lacks_exclusive |= (tag & LACKS_EXCLUSIVE) != 0;
        amount->measured_calls += calls - (uint64_t)unpack_number(&at);

        wide inclusive = unpack_number(&at);
        amount->inclusive += inclusive;
        amount->exclusive += inclusive - unpack_number(&at);
        if (amount == &sum->amounts[TIME_AMOUNT])
            time_ns = inclusive;
    }
    return time_ns;
}
