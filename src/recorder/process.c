#include "recorder/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/guest/guest.h"
#include "base/text/text.h"
#include "os/pages.h"
#include "recorder/variables.h"

enum {
    NOTES_MAX = 8
};

struct message {
    atomic_bool is_taken, is_written;
    char text[ERROR_TEXT_MAX];
};

/* A forked child goes on with the recording, in buffers of its own. */
static struct recording recording;
static bool has_looked_for_recording;
static atomic_bool is_recorded;
static atomic_uint *_Atomic generation;

static struct message loss;
static struct message notes[NOTES_MAX];

atomic_uint *process_generation(void)
{
    if (generation)
        return generation;

    void *page =
        mmap(NULL, sizeof *generation, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    madvise(page, sizeof *generation, MADV_WIPEONFORK);
    pages_populate(page, sizeof *generation);
    *(atomic_uint *)page = 1;
    generation = page;
    return generation;
}

const struct recording *process_recording(void)
{
    const char *path = has_looked_for_recording ? NULL : secure_getenv(RECORDING_FILE_VARIABLE);
    int result =
        path ? recording_join(&recording, path, secure_getenv(RECORDING_BUFFERS_VARIABLE)) : 0;

    has_looked_for_recording = true;
    /* The one thing that the library ever prints: there is no other way to tell of it. */
    if (result < 0)
        fprintf(
            stderr, "tally: the regions of process %d are not recorded in %s: %s\n", getpid(), path,
            result == -EXDEV ? "it is of another machine, or another Tally" : strerror(-result));
    is_recorded = recording.state != NULL;
    return is_recorded ? &recording : NULL;
}

bool process_is_recorded(void)
{
    return is_recorded;
}

bool process_is_raw_child(void)
{
    return generation && *generation == 0;
}

/* ---- Messages ---- */

static bool try_write(struct message *message, const char *what, const char *reason)
{
    if (atomic_exchange(&message->is_taken, true))
        return false;
    snprintf(message->text, sizeof message->text, "%s: %s", what, reason);
    message->is_written = true;
    return true;
}

static bool says(const struct message *message, const char *what, const char *reason)
{
    size_t length = strlen(what);

    return message->is_written && strncmp(message->text, what, length) == 0 &&
           strncmp(message->text + length + strlen(": "), reason,
                   sizeof message->text - length - sizeof ": ") == 0;
}

const char *process_add_note(const char *what, const char *reason)
{
    for (struct message *note = notes; note < notes + NOTES_MAX; note++) {
        if (says(note, what, reason))
            return NULL;
        if (try_write(note, what, reason))
            return note->text;
    }
    return NULL;
}

void process_note(const char *what, const char *reason)
{
    KEEP_ERRNO;
    const char *note = process_add_note(what, reason);

    if (note && is_recorded)
        recording_note_loss(&recording, LOSS_OF_EVENTS, "%s", note);
}

void process_note_lost_regions(void)
{
    if (try_write(&loss, "regions are missing", tally_last_error()) && is_recorded)
        recording_note_loss(&recording, LOSS_OF_RECORDS, "%s", loss.text);
}

void process_note_lost_events(const char *what)
{
    if (is_recorded)
        recording_note_loss(&recording, LOSS_OF_EVENTS, "%s: %s", what, tally_last_error());
}

const char *tally_regions_loss(void)
{
    return loss.is_written ? loss.text : "";
}

const char *tally_regions_note(size_t index)
{
    for (const struct message *note = notes; note < notes + NOTES_MAX; note++)
        if (note->is_written && index-- == 0)
            return note->text;
    return NULL;
}

static void forget(struct message *message)
{
    if (message->is_taken)
        message->is_taken = message->is_written = false;
}

void process_after_fork(void)
{
    if (generation)
        *generation = 1;
    forget(&loss);
    for (size_t i = 0; i < NOTES_MAX; i++)
        forget(&notes[i]);
}
