/* Event sets by their handles. A call claims the set's slot, so that misuse from several threads
 * at once, or a shutdown under a reading thread, waits instead of crashing. */
#pragma once

#include "compat/papi/sets/event_set.h"

/* A claim on a set, for the length of a call. */
struct claimed {
    struct event_set *set;
    bool is_nested; /* in a signal handler, inside another call on the same set */
    bool defers_signals;
};

enum claim_purpose {
    CLAIM_TO_READ,
    CLAIM_TO_CHANGE, /* within a GUEST_CALL, as long as the claim lasts */

    /* For the calls that programs make for each task, which cannot afford a GUEST_CALL. A signal
     * handler may jump out of such a change at any point, and event_set_recover() must then be able
     * to repair the set. */
    CLAIM_TO_CHANGE_QUICKLY
};

/* PAPI_OK, or an error with its sentence. */
int handle_claim(struct claimed *claimed, int handle, enum claim_purpose purpose);

/* The same for a change, which needs the set stopped. */
int handle_claim_stopped(struct claimed *claimed, int handle, enum claim_purpose purpose);

enum claim_result {
    CLAIM_HELD,
    CLAIM_BUSY, /* another thread has it */
    CLAIM_REFUSED
};

/* CLAIM_TO_READ, for a signal handler: it neither waits nor records an error. */
enum claim_result handle_try_claim(struct claimed *claimed, int handle);
void handle_release(struct claimed *claimed);

/* Declares a claim that ends with its scope. */
#define CLAIMED __attribute__((cleanup(handle_release))) struct claimed

/* For a slot that slot_try_claim_direct() has claimed. */
struct event_set *handle_set(int handle);

int handle_create(int *handle);

/* Empties the set, and ends the claim. Its memory stays with the handle. */
void handle_destroy(struct claimed *claimed);

void handles_destroy_all(void);

/* For a thread that ends, and may have left a call by a jump. */
void handles_release_own(void);
void handles_after_fork(void);
