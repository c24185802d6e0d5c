/* A file that Tally writes from within a program, which may close its descriptor and reuse the
 * number. Failures are negative errno values. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct guest_file {
    int fd; /* -1 for none */
    dev_t device;
    ino_t inode;
};

/* Takes `fd` over, even if it fails. */
int guest_file_adopt(struct guest_file *file, int fd);
bool guest_file_is_open(const struct guest_file *file);
void guest_file_close(struct guest_file *file);

int guest_file_write(const struct guest_file *file, const void *bytes, size_t size,
                     uint64_t offset);
int guest_file_read(const struct guest_file *file, void *bytes, size_t size, uint64_t offset);
