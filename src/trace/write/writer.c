#include "trace/write/writer.h"

struct prefix prefix_of(const struct trace *trace, int rank)
{
    struct prefix prefix = { 0 };

    if (rank == NO_RANK)
        return prefix;
    prefix.length = (uint8_t)(trace->rank_digits + 1);
    prefix.text[trace->rank_digits] = '_';
    for (int i = trace->rank_digits - 1; i >= 0; i--, rank /= 10)
        prefix.text[i] = (char)('0' + rank % 10);
    return prefix;
}

void put_escaped_slowly(struct buffer *out, const struct label *label, letter_escape *escape)
{
    for (const char *at = label->text; *at; at++) {
        const char *escaped = escape(at);

        if (escaped)
            put(out, escaped);
        else
            put_char(out, *at);
    }
}

const char *flatten(const char *at)
{
    return (unsigned char)*at < ' ' || *at == '\x7f' ? " " : NULL;
}

/* Castagnoli's polynomial, with the highest bit first and nothing inverted. */
static uint32_t extend_crc(uint32_t crc, const char *text)
{
    for (; *text; text++) {
        crc ^= (uint32_t)(unsigned char)*text << 24;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 31) * 0x1edc6f41;
    }
    return crc;
}

void colour_of_name(const struct label *name, unsigned rgb[3])
{
    static const char *const channels[] = { "red", "green", "blue" };
    uint32_t crc = extend_crc(0, name->text);

    for (size_t i = 0; i < LENGTH(channels); i++)
        rgb[i] = extend_crc(crc, channels[i]) % 1024;
}
