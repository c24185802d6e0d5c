#include "base/command/progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static const uint64_t QUIET_NS = NS_PER_S;
static const uint64_t REDRAW_NS = 100 * NS_PER_MS;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool is_wanted;
    bool is_shown;
    const char *phase;
    uint64_t done;
    uint64_t total;
    uint64_t next_draw_ns;
} line;

void progress_begin(const char *phase, uint64_t total)
{
    line.is_wanted = isatty(STDERR_FILENO);
    line.phase = phase;
    line.done = 0;
    line.total = total;
    if (!line.next_draw_ns)
        line.next_draw_ns = clock_ns(CLOCK_MONOTONIC) + QUIET_NS;
}

void progress_advance(uint64_t amount)
{
    if (!line.is_wanted)
        return;
    pthread_mutex_lock(&mutex);

    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    line.done += amount;
    if (now_ns >= line.next_draw_ns) {
        /* The cursor goes back, so that a message overwrites the line. */
        if (line.done <= line.total && line.total > 0)
            fprintf(stderr, "%s: %d%%\033[K\r", line.phase, (int)(100 * line.done / line.total));
        else
            fprintf(stderr, "%s: %d MB\033[K\r", line.phase, (int)(line.done / 1000000));
        line.is_shown = true;
        line.next_draw_ns = now_ns + REDRAW_NS;
    }
    pthread_mutex_unlock(&mutex);
}

void progress_end(void)
{
    if (line.is_shown)
        fputs("\033[K", stderr);
    line.is_shown = false;
}
