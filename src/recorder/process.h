/* What the threads of a process share: its recording, and the notes on its regions. */
#pragma once

#include "recorder/buffers/recording.h"

/* A number that changes whenever threads must look at their columns again. It is 0 in a child that
 * was made with no fork handlers. NULL if memory ran out. Needs LOCK_REGIONS. */
atomic_uint *process_generation(void);

/* Joins `tally record`'s recording the first time. NULL if there is none. Needs LOCK_REGIONS. */
const struct recording *process_recording(void);

/* These two need no lock. */
bool process_is_recorded(void);
bool process_is_raw_child(void);

/* Notes for the program and the recording that regions are missing. The last error says why. */
void process_note_lost_regions(void);

/* Notes for the recording that some of its events are missing. The last error says why. */
void process_note_lost_events(const char *what);

/* Adds "`what`: `reason`" to the notes, and returns it. NULL if it was there, or too many are. It
 * takes no lock. */
const char *process_add_note(const char *what, const char *reason);

/* For what no stream can take. It is safe in a signal handler. */
void process_note(const char *what, const char *reason);

void process_after_fork(void);
