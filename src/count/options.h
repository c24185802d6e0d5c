/* Takes in a caller's struct tally_set_options, of this release or another. */
#pragma once

#include <tally/tally.h>

/* Copies any struct that begins with its size. A longer one must end in zeros. */
int options_take_sized(void *known, size_t known_size, const void *given);

/* `copy` starts as zeros. Call options_free() on it even after a failure. */
int options_copy(struct tally_set_options *copy, const struct tally_set_options *given);
void options_free(struct tally_set_options *copy);

/* For two copies. False if either has a string. */
bool options_are_equal(const struct tally_set_options *a, const struct tally_set_options *b);
