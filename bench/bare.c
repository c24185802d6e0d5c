/* The system calls, with nothing around them. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "contender.h"

static int fds[2];

static struct {
    uint64_t count, enabled_ns, running_ns, values[2];
} reading;

static void do_nothing(void)
{
}

static void open_group(void)
{
    static const uint64_t configs[2][2] = {
        { PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN },
        { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES },
    };

    for (int i = 0; i < 2; i++) {
        struct perf_event_attr attr = {
            .type = counts_hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
            .size = sizeof attr,
            .config = configs[counts_hardware][i],
            .read_format =
                PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .disabled = i == 0,
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };

        fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1, i ? fds[0] : -1, 0);
        MUST(fds[i]);
    }
}

static void reset(void)
{
    MUST(ioctl(fds[0], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP));
}

static inline void start(void)
{
    reset();
    MUST(ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0));
}

static void read_group(void)
{
    MUST(read(fds[0], &reading, sizeof reading));
}

static void accumulate(void)
{
    read_group();
    reset();
}

static inline void stop(void)
{
    MUST(ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0));
    read_group();
    counts[0] = (long long)reading.values[0];
}

static void count_loop(void)
{
    start();
    run_loop(BIAS_TURNS);
    stop();
}

static void close_group(void)
{
    close(fds[1]);
    close(fds[0]);
}

const struct contender bare_contender = {
    .initialise = do_nothing,
    .open = open_group,
    .start = start,
    .read = read_group,
    .accumulate = accumulate,
    .stop = stop,
    .count_loop = count_loop,
    .close = close_group,
};
