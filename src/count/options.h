/* Takes in a caller's struct tally_set_options, of this release or another. */
#pragma once

#include <tally/tally.h>

/* `copy` starts as zeros. Call options_free() on it even after a failure. */
int options_copy(struct tally_set_options *copy, const struct tally_set_options *given);
void options_free(struct tally_set_options *copy);
