/* libFuzzer's entry: reports on a recording or on PAPI's JSON in every format, and converts it.
 *
 * An input that begins with '{' is JSON. Any other is a recording with its blocks cut short, so
 * that it can be small. Its checks are put right, unless its last byte is odd. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/run.h"
#include "recording/format.h"
#include "report/formats.h"
#include "trace/convert/convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    PIECE_SIZE = 2048
};

static void repair_block(struct block *block)
{
    uint64_t seed = block_seed(block->home, block->sequence);
    size_t used = MIN((uint32_t)block->used, PIECE_SIZE / 8);

    block->used = block_used((uint32_t)used);
    for (size_t at = 0; at < used; at += 1 + record_length_of(block->words[at])) {
        uint64_t *head = &block->words[at];

        *head = record_head(seed, record_type_of(*head), head + 1,
                            MIN(record_length_of(*head), used - at - 1));
    }
}

static void write_recording(int fd, const uint8_t *data, size_t size)
{
    static union {
        struct file_header header;
        struct block block;
    } piece;

    for (size_t at = 0; at < size; at += PIECE_SIZE) {
        memset(&piece, 0, sizeof piece);
        memcpy(&piece, data + at, MIN(PIECE_SIZE, size - at));
        if (data[size - 1] % 2 == 0 && at == 0)
            piece.header.check = run_facts_check(&piece.header.facts);
        else if (data[size - 1] % 2 == 0)
            repair_block(&piece.block);
        if (write(fd, &piece, sizeof piece) < 0)
            err(1, "making a file");
    }
}

static void report(const struct inputs *inputs)
{
    FILE *out = fopen("/dev/null", "we");
    struct print_options options = { 0 };
    struct run run;

    if (run_analyse(&run, &(struct run_request){ "input", inputs, WHOLE_RUN, true })) {
        report_print_text(out, &run.document, &options);
        report_print_json(out, &run.document, &options);
        report_print_csv(out, &run.document, &options);
        report_print_page(out, &run.document);
    }
    run_free(&run);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct conversion conversion = conversion_defaults();
    bool is_json = size > 0 && data[0] == '{';
    int fd = memfd_create("input", 0);
    char path[32];

    if (!is_json)
        write_recording(fd, data, size);
    else if (write(fd, data, size) < 0)
        err(1, "making a file");
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    conversion.inputs = (struct inputs){ is_json ? &papi_format : &recording_format,
                                         { (char *)&(char *){ path }, sizeof(char *) } };
    report(&conversion.inputs);
    for (size_t i = 0; i < WRITER_COUNT; i++)
        conversion.wants[i] = writers[i] == &paje_writer || writers[i] == &perfetto_writer;
    conversion.thread_count = 1;
    if (!is_json)
        convert(&conversion);
    close(fd);
    return 0;
}
