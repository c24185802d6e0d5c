/* undisturbed MS: for that long each, makes the system calls that a stop would cut short. It prints
 * each that was, and each signal that it got. */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../../src/os/newer_calls.h"
#include "work.h"

enum {
    SIZE = 4 << 20,
    MESSAGE_COUNT = 512
};

/* Aligned, so that they take no more pages of a pipe than their size. */
static _Alignas(1 << 16) unsigned char sent[SIZE], received[SIZE];
static int ends[2];
static volatile sig_atomic_t stray_signal, alarm_count;

static void expect(const char *call, long result, long expected)
{
    if (result != expected)
        printf("%s gave %ld and not %ld: %s\n", call, result, expected, strerror(errno));
}

static void wait_for_events(void)
{
    static int epoll;
    struct epoll_event event;

    if (!epoll)
        epoll = epoll_create1(0);
    expect("epoll_wait", epoll_wait(epoll, &event, 1, 1), 0);

    /* Stops meet short waits far more often. Linux has this call since 5.11. */
    for (int i = 0; i < 1000; i++) {
        struct timespec timeout = { .tv_nsec = 1000 };
        long result = syscall(SYS_epoll_pwait2, epoll, &event, 1, &timeout, NULL, 0);

        if (errno != ENOSYS)
            expect("epoll_pwait2", result, 0);
    }
}

static void wait_for_signal(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigtimedwait(&none, NULL, &(struct timespec){ .tv_nsec = 1000 });
    expect("sigtimedwait", errno, EAGAIN);
}

static void read_devices(void)
{
    struct iovec halves[] = { { received, SIZE / 2 }, { received + SIZE / 2, SIZE / 2 } };
    int zeros = open("/dev/zero", O_RDONLY);

    expect("getrandom", getrandom(received, SIZE / 16, 0), SIZE / 16);
    expect("read", read(zeros, received, SIZE), SIZE);
    received[SIZE - 1] = 1;
    expect("readv", readv(zeros, halves, 2), SIZE);
    expect("the last byte", received[SIZE - 1], 0);
    expect("preadv", preadv(zeros, halves, 2, 0), SIZE);
    close(zeros);
}

static void copy_file(void)
{
    int from = memfd_create("from", 0);
    int to = memfd_create("to", 0);

    expect("pwrite", pwrite(from, sent, SIZE, 0), SIZE);
    expect("copy_file_range", copy_file_range(from, NULL, to, NULL, SIZE, 0), SIZE);
    expect("sendfile", sendfile(to, from, &(off_t){ 0 }, SIZE), SIZE);
    for (off_t offset = 0; offset <= SIZE; offset += SIZE) {
        expect("pread", pread(to, received, SIZE, offset), SIZE);
        expect("the copy's difference", memcmp(sent, received, SIZE), 0);
    }
    close(from);
    close(to);
}

static void *receive(void *unused)
{
    memset(received, 0, SIZE);
    expect("recv", recv(ends[0], received, SIZE, MSG_WAITALL), SIZE);
    expect("the difference", memcmp(sent, received, SIZE), 0);
    return unused;
}

struct messages {
    struct iovec parts[MESSAGE_COUNT];
    struct mmsghdr heads[MESSAGE_COUNT];
};

static void divide(struct messages *messages, void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        messages->parts[i] = (struct iovec){ (char *)bytes + i * (SIZE / count), SIZE / count };
        messages->heads[i] =
            (struct mmsghdr){ .msg_hdr = { .msg_iov = &messages->parts[i], .msg_iovlen = 1 } };
    }
}

static void send_messages(size_t count)
{
    struct messages messages;

    divide(&messages, sent, count);
    expect("sendmmsg", sendmmsg(ends[1], messages.heads, (unsigned)count, 0), (long)count);
    for (size_t i = 0; i < count; i++)
        expect("a message's length", messages.heads[i].msg_len, (long)(SIZE / count));
}

/* All that a pipe has goes to a socket that blocks. */
static void splice_through_pipe(void)
{
    const long size = 1 << 20;
    int pipe_ends[2];

    expect("pipe", pipe(pipe_ends), 0);
    expect("the pipe's size", fcntl(pipe_ends[1], F_SETPIPE_SZ, size), size);
    for (long offset = 0; offset < SIZE; offset += size) {
        expect("vmsplice", vmsplice(pipe_ends[1], &(struct iovec){ sent + offset, size }, 1, 0),
               size);
        expect("splice", splice(pipe_ends[0], NULL, ends[1], NULL, SIZE, 0), size);
    }
    close(pipe_ends[0]);
    close(pipe_ends[1]);
}

static void send_through_socket(void)
{
    static int way;
    struct iovec parts[] = { { sent, 1000 }, { sent + 1000, 0 }, { sent + 1000, SIZE - 1000 } };
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = 3 };
    pthread_t receiver;

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_create(&receiver, NULL, receive, NULL);
    way = (way + 1) % 6;
    if (way == 0)
        expect("write", write(ends[1], sent, SIZE), SIZE);
    else if (way == 1)
        expect("writev", writev(ends[1], parts, 3), SIZE);
    else if (way == 2)
        expect("pwritev2", pwritev2(ends[1], parts, 3, -1, 0), SIZE);
    else if (way == 3)
        send_messages(4);
    else if (way == 4)
        splice_through_pipe();
    else
        expect("sendmsg", sendmsg(ends[1], &message, 0), SIZE);
    close(ends[1]);
    pthread_join(receiver, NULL);
    close(ends[0]);
}

static void *receive_datagrams(void *unused)
{
    struct messages messages;

    memset(received, 0, SIZE);
    divide(&messages, received, MESSAGE_COUNT);
    expect("recvmmsg", recvmmsg(ends[0], messages.heads, MESSAGE_COUNT, 0, NULL), MESSAGE_COUNT);
    expect("the datagrams' difference", memcmp(sent, received, SIZE), 0);
    shutdown(ends[0], SHUT_RDWR);
    return unused;
}

static void send_datagrams(void)
{
    pthread_t receiver;

    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
    pthread_create(&receiver, NULL, receive_datagrams, NULL);
    send_messages(MESSAGE_COUNT);
    close(ends[1]);
    pthread_join(receiver, NULL);
    close(ends[0]);
}

static void *reset_connection(void *unused)
{
    expect("write", write(ends[1], "x", 1), 1);
    usleep(30);
    close(ends[1]);
    return unused;
}

/* A peer that closes with unread data causes an error, which recvmmsg() leaves for the next call.
 * The long wait at first lets a look see the call. */
static void get_socket_error(void)
{
    static bool has_waited;
    struct messages messages;
    pthread_t peer;

    divide(&messages, received, 2);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (!has_waited) {
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_usec = 300000 },
                   sizeof(struct timeval));
        expect("recvmmsg's wait", recvmmsg(ends[0], messages.heads, 2, 0, NULL), -1);
        has_waited = true;
    }
    expect("write", write(ends[0], "x", 1), 1);
    pthread_create(&peer, NULL, reset_connection, NULL);
    if (recvmmsg(ends[0], messages.heads, 2, 0, NULL) == 1)
        expect("recv after a reset", recv(ends[0], received, 1, 0), -1);
    pthread_join(peer, NULL);
    close(ends[0]);
}

static void list_folder(void)
{
    int folder = open("/proc/self/task", O_RDONLY);
    long length = syscall(SYS_getdents64, folder, received, SIZE);

    expect("getdents64", length > 0 ? syscall(SYS_getdents64, folder, received, SIZE) : -1, 0);
    close(folder);
}

static int start_timer(long ns)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);

    timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = ns }, NULL);
    return timer;
}

/* One of the two requests is done at once. A sandbox may forbid these calls. */
static void wait_for_requests(void)
{
    enum {
        POLL = 5
    };
    static aio_context_t context;
    struct io_event events[2];

    if (!context && syscall(SYS_io_setup, 2, &context) < 0)
        return;

    int timers[] = { start_timer(1), start_timer(10000) };
    struct iocb first = { .aio_lio_opcode = POLL, .aio_fildes = timers[0], .aio_buf = POLLIN };
    struct iocb second = { .aio_lio_opcode = POLL, .aio_fildes = timers[1], .aio_buf = POLLIN };
    expect("io_submit", syscall(SYS_io_submit, context, 2, (struct iocb *[]){ &first, &second }),
           2);

    long count = syscall(SYS_io_getevents, context, 2, 2, events, NULL);
    expect("io_getevents", count, 2);
    if (count == 1)
        syscall(SYS_io_getevents, context, 1, 1, events, NULL);
    close(timers[0]);
    close(timers[1]);
}

/* A signal of the program's own must still end a wait. */
static void wait_for_alarm(void)
{
    int count = alarm_count;
    sigset_t none;

    sigemptyset(&none);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20 }, NULL);
    sigsuspend(&none);
    expect("the alarms", alarm_count, count + 1);
}

static void note_signal(int signal)
{
    if (signal == SIGALRM)
        alarm_count++;
    else
        stray_signal = signal;
}

static long long time_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static NOINLINE void compute(int ms)
{
    WORK(ms);
}

int main(int argc, char **argv)
{
    void (*const kinds[])(void) = { wait_for_events, wait_for_signal,     read_devices,
                                    copy_file,       send_through_socket, send_datagrams,
                                    list_folder,     wait_for_requests,   wait_for_alarm };
    int ms = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    sigset_t alarms;

    for (int signal = 1; signal < SIGRTMAX; signal++)
        sigaction(signal, &(struct sigaction){ .sa_handler = note_signal }, NULL);
    signal(SIGSEGV, SIG_DFL);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    for (size_t i = 0; i < SIZE; i++)
        sent[i] = (unsigned char)(i % 251);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        for (long long end_ns = time_ns() + ms * 1000000LL; time_ns() < end_ns;)
            kinds[i]();
    compute(ms);

    /* This comes last, since the thread is not stopped from then on. */
    get_socket_error();
    for (long long end_ns = time_ns() + ms * 1000000LL; time_ns() < end_ns;)
        get_socket_error();
    expect("a signal", stray_signal, 0);
    return 0;
}
