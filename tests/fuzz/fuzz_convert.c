/* libFuzzer's entry: converts the input, with every output sent to /dev/null.
 *
 * The input is a trace file, so that real ones make seeds. Where its header has a block's subtype,
 * which is otherwise 0, it chooses the options. If it holds SEPARATOR, it is two files. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/convert/convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    CHOICES_OFFSET = 16,
    FILE_COUNT = 2
};

static const char SEPARATOR[] = "<next file>";
static const char FOLDER[] = "fuzz-outputs";

static void make_output_folder(void)
{
    mkdir(FOLDER, ACCESSPERMS);

    int folder = open(FOLDER, O_DIRECTORY);
    for (size_t i = 0; i < WRITER_COUNT; i++) {
        unlinkat(folder, writers[i]->file_name, 0);
        if (symlinkat("/dev/null", folder, writers[i]->file_name) < 0)
            err(1, "%s", FOLDER);
    }
    close(folder);
}

static void choose_options(struct conversion *conversion, const uint8_t *choices)
{
    conversion->starpu = (struct starpu_options){
        choices[0] & 1,  choices[0] & 2,  choices[0] & 4,      choices[0] & 8,  choices[0] & 16,
        choices[0] & 32, choices[0] & 64, !(choices[0] & 128), false,           choices[1] & 1,
        choices[1] & 2,  choices[1] & 4,  choices[1] & 8,      choices[1] & 16,
    };
    conversion->from_ns = (int64_t)(choices[2] * NS_PER_MS);
    if (choices[3])
        conversion->until_ns = conversion->from_ns + (int64_t)(choices[3] * NS_PER_MS);
}

static int make_file(const uint8_t *bytes, size_t size, char **path)
{
    int fd = memfd_create("trace", 0);

    if (write(fd, bytes, size) != (ssize_t)size || asprintf(path, "/proc/self/fd/%d", fd) < 0)
        err(1, "making a file");
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_folder;
    struct conversion conversion = conversion_defaults();
    const uint8_t *split = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    char *paths[FILE_COUNT];
    int fds[FILE_COUNT];
    size_t count = split ? 2 : 1;

    if (!has_folder)
        make_output_folder();
    has_folder = true;
    fds[0] = make_file(data, split ? (size_t)(split - data) : size, &paths[0]);
    if (split) {
        const uint8_t *second = split + strlen(SEPARATOR);

        fds[1] = make_file(second, (size_t)(data + size - second), &paths[1]);
    }
    if (size >= CHOICES_OFFSET + 4)
        choose_options(&conversion, data + CHOICES_OFFSET);
    for (size_t i = 0; i < WRITER_COUNT; i++)
        conversion.wants[i] = writers[i] != &otf2_writer && writers[i] != &paje_writer;
    conversion.inputs = (struct inputs){ &starpu_format, { (char *)paths, count * sizeof *paths } };
    conversion.folder = FOLDER;
    conversion.thread_count = 1;
    convert(&conversion);
    for (size_t i = 0; i < count; i++) {
        close(fds[i]);
        free(paths[i]);
    }
    return 0;
}
