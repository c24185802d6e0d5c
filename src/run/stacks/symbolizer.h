/* The helper process that names addresses, and writes the names into the recording.
 *
 * It does so when the sampling has ended, or tally has been killed, and now and then in a long run.
 */
#pragma once

#include "recorder/buffers/recording.h"
#include "symbols/modules.h"
#include "symbols/names/names.h"

struct symbolizer {
    pid_t process; /* or 0 */
    int socket;
};

/* Returns 0, or a negative errno value. */
int symbolizer_start(struct symbolizer *self, const struct recording *recording,
                     const struct guest_file *file, const struct naming_options *options);

/* Hands the new addresses of all modules over. Unless it may wait, some may be left for the next
 * time, and it then returns false. */
bool symbolizer_send(struct symbolizer *self, struct modules *modules, bool may_wait);

/* Says that no more will come. */
void symbolizer_release(const struct symbolizer *self);

/* Waits until all is named. If tally is asked to end first, the helper goes on alone. */
void symbolizer_finish(struct symbolizer *self);
