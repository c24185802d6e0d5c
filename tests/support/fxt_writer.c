#include "fxt_writer.h"

#include <err.h>
#include <string.h>

enum {
    BLOCK_HEAD_SIZE = 16,
    INFO_SIZE = 184,
    EVENT_BLOCK_OFFSET = 4 + INFO_SIZE,
    WORDS_MAX = 254
};

static void write_number(const struct fxt_writer *writer, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t place = writer->is_big_endian ? size - 1 - i : i;

        putc_unlocked((int)(number >> 8 * place & 0xff), writer->file);
    }
}

static void write_block_head(const struct fxt_writer *writer, uint64_t size, uint32_t type)
{
    write_number(writer, size, 8);
    write_number(writer, type, 4);
    write_number(writer, 0, 4);
}

/* FxT's own tools insist on these: times, interrupts, the host's name, symbols and processes. */
static void write_empty_info(const struct fxt_writer *writer)
{
    static const struct {
        uint32_t type, size, first_number;
    } parts[] = { { 0x10, 52, 1 }, { 0x12, 8 }, { 0x11, 12, 8 }, { 0x13, 8 }, { 0x14, 8 } };

    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        write_block_head(writer, BLOCK_HEAD_SIZE + parts[i].size, parts[i].type);
        for (size_t done = 0; done < parts[i].size; done += 4)
            write_number(writer, done == 0 ? parts[i].first_number : 0, 4);
    }
}

void fxt_writer_open(struct fxt_writer *writer, const char *path)
{
    writer->file = fopen(path, "w");
    if (!writer->file)
        err(1, "%s", path);
    /* The architecture, whose own byte order is always big. */
    fwrite(writer->is_big_endian ? "\0\1\0\0" : "\0\0\0\xff", 4, 1, writer->file);
    write_block_head(writer, INFO_SIZE, 1);
    write_empty_info(writer);
    write_block_head(writer, 0, writer->word_size == 8 ? 0x201 : 0x200);
}

void fxt_writer_close(struct fxt_writer *writer)
{
    long size = ftell(writer->file) - EVENT_BLOCK_OFFSET;

    fseek(writer->file, EVENT_BLOCK_OFFSET, SEEK_SET);
    write_number(writer, (uint64_t)size, 8);
    if (ferror(writer->file) || fclose(writer->file) != 0)
        err(1, "writing a trace");
}

void fxt_write(struct fxt_writer *writer, uint64_t time_ns, uint32_t code, const uint64_t *words,
               size_t word_count, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    size_t text_words = (length + writer->word_size - 1) / writer->word_size;

    if (word_count + text_words > WORDS_MAX)
        errx(1, "a record of code %#x is too long", code);
    write_number(writer, time_ns, 8);
    write_number(writer, 0, writer->word_size);
    write_number(writer, (uint64_t)code << 8 | (word_count + text_words + 1), writer->word_size);
    for (size_t i = 0; i < word_count; i++)
        write_number(writer, words[i], writer->word_size);
    for (size_t i = 0; i < text_words * writer->word_size; i++)
        putc_unlocked(i < length ? text[i] : 0, writer->file);
}
