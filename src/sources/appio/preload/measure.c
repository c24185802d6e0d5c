#include "sources/appio/preload/measure.h"

#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/guest/guest.h"

/* The other TLS models may allocate on first use, which a signal handler must not do. */
static _Thread_local struct appio_counts counts __attribute__((tls_model("initial-exec")));

static struct appio_counts *thread_counts(void)
{
    return &counts;
}

__attribute__((visibility("default"))) struct appio_interface tally_appio_1 = { thread_counts };

static bool is_counted(void)
{
    if (tally_appio_1.user_count == 0)
        return false;
    if (!tally_appio_1.is_call_of_tally())
        return true;
    counts.calls_of_tally++;
    return false;
}

struct measurement measure_begin(enum appio_call call, uint64_t bytes_asked)
{
    if (!is_counted())
        return (struct measurement){ 0 };
    return (struct measurement){ .is_counted = true,
                                 .call = call,
                                 .bytes_asked = bytes_asked,
                                 .begin_ns = clock_ns(CLOCK_MONOTONIC) };
}

struct measurement measure_begin_transfer(enum appio_call call, int fd, size_t size)
{
    struct measurement measurement = measure_begin(call, size);

    if (!measurement.is_counted)
        return measurement;

    KEEP_ERRNO;
    struct stat status;
    struct pollfd wait = { fd, call == APPIO_WRITE ? POLLOUT : POLLIN };

    measurement.is_on_socket = fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
    measurement.is_not_ready = fd >= 0 && poll(&wait, 1, 0) == 0;
    /* The clock is read again, so that the two calls above are not part of the measured time. */
    measurement.begin_ns = clock_ns(CLOCK_MONOTONIC);
    return measurement;
}

static void add(_Atomic uint64_t *totals, const struct measurement *measurement, int64_t result,
                uint64_t ns)
{
    totals[APPIO_CALLS]++;
    totals[APPIO_NS] += ns;
    totals[APPIO_BYTES_ASKED] += measurement->bytes_asked;
    if (measurement->is_not_ready)
        totals[APPIO_NOT_READY]++;
    if (result < 0) {
        totals[APPIO_ERRORS]++;
        totals[APPIO_INTERRUPTED] += errno == EINTR;
        return;
    }
    totals[APPIO_BYTES] += (uint64_t)result;
    if ((uint64_t)result < measurement->bytes_asked)
        totals[result == 0 && measurement->call != APPIO_WRITE ? APPIO_ENDS : APPIO_SHORT]++;
}

void measure_end(const struct measurement *measurement, int64_t result)
{
    if (!measurement->is_counted)
        return;

    uint64_t ns = clock_ns(CLOCK_MONOTONIC) - measurement->begin_ns;
    add(counts.totals[measurement->call], measurement, result, ns);
    if (measurement->is_on_socket && measurement->call == APPIO_READ)
        add(counts.totals[APPIO_SOCKET_READ], measurement, result, ns);
    if (measurement->is_on_socket && measurement->call == APPIO_WRITE)
        add(counts.totals[APPIO_SOCKET_WRITE], measurement, result, ns);
}
