#include "fake_kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "support.h"

#define EXPORTED __attribute__((visibility("default")))

/* No CPU has these counters, so rdpmc faults even where it is allowed. */
enum {
    FIRST_COUNTER = 500,
    COUNTER_WIDTH = 48,
    EVENTS_MAX = 8192,
    GROUP_MAX = 64,
    READS_PUBLISHED = 64
};

struct fake_event fake_events[EVENTS_MAX];
int fake_event_count;
void (*fake_on_rdpmc)(struct fake_event *event);
int fake_rdpmc_count;
int (*fake_on_open)(struct fake_event *event);
void (*fake_on_close)(const struct fake_event *event);

static bool is_installed;
static uint64_t times_ns[2] = { 1000, 1000 };

/* Descriptors are reused, so the newest event that had it is the one. */
static struct fake_event *event_of(int fd)
{
    for (int i = fake_event_count; i-- > 0;)
        if (fake_events[i].fd == fd)
            return &fake_events[i];
    return NULL;
}

static void publish_event(int index)
{
    struct fake_event *event = &fake_events[index];
    uint64_t words[3 + 2 * GROUP_MAX] = { event->count, times_ns[0], times_ns[1] };
    size_t length = event->attr.read_format ? 3 : 1;

    if (event->attr.read_format & PERF_FORMAT_GROUP) {
        words[0] = 0;
        for (int i = 0; i < fake_event_count; i++) {
            if (fake_events[i].leader != index)
                continue;
            words[0]++;
            words[length++] = fake_events[i].count;
            if (event->attr.read_format & PERF_FORMAT_ID)
                words[length++] = (uint64_t)i;
        }
    }
    event->page->time_enabled = times_ns[0];
    event->page->time_running = times_ns[1];
    event->page->lock += 2;
    lseek(event->fd, getpagesize(), SEEK_SET);
    for (int i = 0; i < READS_PUBLISHED; i++) {
        if (event->later.enabled_ns && !(event->attr.read_format & PERF_FORMAT_GROUP))
            memcpy(words, i ? &event->later : &(struct fake_reading){ 0 }, sizeof event->later);
        assert_true(write(event->fd, words, length * sizeof *words) > 0);
    }
    lseek(event->fd, getpagesize(), SEEK_SET);
}

bool fake_was_read(const struct fake_event *event)
{
    return lseek(event->fd, 0, SEEK_CUR) > getpagesize();
}

void fake_publish(uint64_t enabled_ns, uint64_t running_ns)
{
    times_ns[0] = enabled_ns;
    times_ns[1] = running_ns;
    for (int i = 0; i < fake_event_count; i++)
        if (fake_events[i].fd >= 0)
            publish_event(i);
}

void fake_schedule(struct fake_event *event, uint64_t count, uint64_t counter)
{
    int64_t extended = (int64_t)(counter << (64 - COUNTER_WIDTH)) >> (64 - COUNTER_WIDTH);

    event->count = count;
    event->counter = counter;
    event->page->index = (uint32_t)(FIRST_COUNTER + 1 + (event - fake_events));
    event->page->offset = (int64_t)count - extended;
    event->page->lock += 2;
}

/* With a number that the library leaves as it is. */
static int open_file(void)
{
    int low = memfd_create("event", MFD_CLOEXEC);
    int fd = fcntl(low, F_DUPFD_CLOEXEC, 32);

    close(low);
    return fd;
}

static long open_event(const struct perf_event_attr *attr, int pid, int cpu, int leader_fd)
{
    int index = fake_event_count;
    struct fake_event *leader = leader_fd < 0 ? NULL : event_of(leader_fd);
    struct fake_event *event = &fake_events[index];

    assert_true(index < EVENTS_MAX);
    *event = (struct fake_event){
        .leader = leader ? (int)(leader - fake_events) : index,
        .pid = pid,
        .cpu = cpu,
        .attr = *attr,
    };
    if (fake_on_open && (errno = fake_on_open(event)))
        return -1;

    int fd = event->fd = open_file();
    assert_ok(ftruncate(fd, getpagesize()));
    event->page = mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
#if defined(__x86_64__)
    event->page->cap_user_rdpmc = 1;
#endif
    event->page->cap_user_time = 1;
    event->page->pmc_width = COUNTER_WIDTH;
    fake_event_count++;
    fake_schedule(event, 0, 0);
    fake_publish(times_ns[0], times_ns[1]);
    return fd;
}

static long real_syscall(long number, const long *a)
{
    static long (*real)(long, ...);

    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* It takes six arguments however many there are, as libc's does. */
EXPORTED __attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
    long arguments[6];
    va_list list;

    va_start(list, number);
    if (is_installed && number == SYS_perf_event_open) {
        const struct perf_event_attr *attr = va_arg(list, const struct perf_event_attr *);
        int pid = va_arg(list, int);
        int cpu = va_arg(list, int);
        int leader_fd = va_arg(list, int);

        va_end(list);
        return open_event(attr, pid, cpu, leader_fd);
    }
    for (size_t i = 0; i < LENGTH(arguments); i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return real_syscall(number, arguments);
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
    struct fake_event *event = event_of(fd);
    va_list list;

    va_start(list, request);

    void *argument = va_arg(list, void *);
    va_end(list);
    if (!event)
        return (int)real_syscall(SYS_ioctl, (long[6]){ fd, (long)request, (long)argument });
    if (request == PERF_EVENT_IOC_ID)
        *(uint64_t *)argument = (uint64_t)(event - fake_events);
    else
        event->is_enabled = request == PERF_EVENT_IOC_ENABLE;
    return 0;
}

EXPORTED int close(int fd)
{
    struct fake_event *event = event_of(fd);

    if (event && fake_on_close)
        fake_on_close(event);
    if (event)
        event->fd = -1;
    return (int)real_syscall(SYS_close, (long[6]){ fd });
}

#if defined(__x86_64__)
static void emulate_rdpmc(int signal_number, siginfo_t *info, void *context)
{
    enum {
        RDPMC_LENGTH = 2
    };
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    greg_t index = registers[REG_RCX] - FIRST_COUNTER;

    (void)info;
    if (index < 0 || index >= fake_event_count) {
        signal(signal_number, SIG_DFL);
        return;
    }
    fake_rdpmc_count++;
    if (fake_on_rdpmc)
        fake_on_rdpmc(&fake_events[index]);

    uint64_t counter = fake_events[index].counter & ((1ULL << COUNTER_WIDTH) - 1);
    registers[REG_RAX] = (greg_t)(counter & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(counter >> 32);
    registers[REG_RIP] += RDPMC_LENGTH;
}
#endif

void fake_kernel_intercept(void)
{
    is_installed = true;
}

void fake_kernel_install(void)
{
    fake_kernel_intercept();
    fake_file("/sys/devices/system/cpu/online", "0-1");
    fake_file("/sys/bus/event_source/devices/cpu/type", "4");
#if defined(__x86_64__)
    struct sigaction action = { .sa_sigaction = emulate_rdpmc, .sa_flags = SA_SIGINFO };

    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
#endif
}
