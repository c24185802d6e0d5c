/* What the two halves of `tally list` share. */
#pragma once

#include "base/text/json_writer.h"
#include "cli/availability.h"

struct list_options {
    const char *pattern; /* "" for all */
    const char *cpu;     /* or NULL, for this machine */
    const char *source;  /* or NULL, for all but the GPUs' */
    const char *chip;    /* or NULL */
    bool shows_all;
    bool shows_presets_only;
    bool as_json;
};

struct listing {
    struct list_options options;
    const char *heading; /* of the last event shown */
    size_t shown;
    size_t hidden;
    struct json_writer json;
};

bool listing_matches(const struct listing *listing, const struct tally_listed_event *event);

/* Prints an event, unless it is to be hidden. If that gives true, details may follow, as further
 * members or lines, and listing_end_event() must. */
bool listing_begin_event(struct listing *listing, const struct tally_listed_event *event,
                         const struct availability *found);
void listing_end_event(struct listing *listing);

void listing_end(struct listing *listing);

/* Lists what the CPU tables have. Returns 0, or logs an error. */
int list_tables(struct listing *listing);
