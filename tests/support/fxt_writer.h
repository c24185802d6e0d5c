/* Writes FxT files as StarPU's recorder would, for tests and benchmarks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct fxt_writer {
    FILE *file;
    size_t word_size;
    bool is_big_endian;
};

/* These end the program if the file cannot be written. */
void fxt_writer_open(struct fxt_writer *writer, const char *path);
void fxt_writer_close(struct fxt_writer *writer);

/* `text` follows the words, and may be NULL. Like the recorder's, it has no NUL if it fills its
 * last word. */
void fxt_write(struct fxt_writer *writer, uint64_t time_ns, uint32_t code, const uint64_t *words,
               size_t word_count, const char *text);
