/* Enabling a profiler takes a fifth of a second, so that of a stopped set stays enabled for the
 * next start. It locks others out of the GPU's counters, and is therefore closed after half a
 * second, and before anything that it could disturb. Call these within a GUEST_CALL. */
#pragma once

#include "vendor/nvidia/profiler.h"

/* Call it after loading CUPTI, with LOCK_CUDA. From then on, the program's own use of CUPTI is
 * noticed. */
void idle_prepare(void);

/* Ends the range of a profiler and keeps it. Where keeping it is not safe, it is closed. */
void idle_keep(struct profiler *profiler, int device);

/* Gives the profiler back to its owner, and returns whether it is still open for that context.
 * Otherwise the device's idle profiler is closed, whoever owns it. */
bool idle_take(struct profiler *profiler, int device, const struct cuda_context *context);

/* Closes the profiler if it is idle. */
void idle_close(const struct profiler *profiler, int device);
void idle_close_all(void);
