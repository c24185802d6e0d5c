/* System calls that move bytes, and return early with a count if the thread is stopped. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "run/stacks/polling/x86_64/rest.h"
#include "symbols/unwind/stack_memory.h"

/* Linux moves no more in one call. */
static const uint64_t TRANSFER_SIZE_MAX = 0x7ffff000;

enum layout {
    ONE_BUFFER, /* its address, and then its size */
    SIZE_ONLY,
    VECTOR,
    MESSAGE /* a msghdr, and then flags */
};

enum condition {
    ALWAYS,
    UNLESS_FILE,       /* only a fatal signal cuts a write to a file short */
    IF_ENDLESS_DEVICE, /* such as /dev/zero, which has no offset. Other reads may be short anyway */
    IF_WAITING_FOR_ALL,
    IF_FROM_PIPE /* a stop does not cut the filling of a pipe short */
};

static const struct transfer {
    long number;
    enum layout layout;
    int argument; /* the first that describes the bytes */
    enum condition condition;
    long number_for_rest;
} transfers[] = {
    { SYS_write, ONE_BUFFER, 1, UNLESS_FILE, SYS_write },
    { SYS_writev, VECTOR, 1, UNLESS_FILE, SYS_write },
    { SYS_pwrite64, ONE_BUFFER, 1, IF_ENDLESS_DEVICE, SYS_write },
    { SYS_pwritev, VECTOR, 1, IF_ENDLESS_DEVICE, SYS_write },
    { SYS_pwritev2, VECTOR, 1, UNLESS_FILE, SYS_write },
    { SYS_sendto, ONE_BUFFER, 1, ALWAYS, SYS_sendto },
    { SYS_sendmsg, MESSAGE, 1, ALWAYS, SYS_sendto },
    { SYS_sendfile, SIZE_ONLY, 3, ALWAYS, SYS_sendfile },
    { SYS_copy_file_range, SIZE_ONLY, 4, ALWAYS, SYS_copy_file_range },
    { SYS_splice, SIZE_ONLY, 4, IF_FROM_PIPE, SYS_splice },
    { SYS_getdents, ONE_BUFFER, 1, ALWAYS, SYS_getdents },
    { SYS_getdents64, ONE_BUFFER, 1, ALWAYS, SYS_getdents64 },
    { SYS_read, ONE_BUFFER, 1, IF_ENDLESS_DEVICE, SYS_read },
    { SYS_pread64, ONE_BUFFER, 1, IF_ENDLESS_DEVICE, SYS_read },
    { SYS_readv, VECTOR, 1, IF_ENDLESS_DEVICE, SYS_read },
    { SYS_preadv, VECTOR, 1, IF_ENDLESS_DEVICE, SYS_read },
    { SYS_preadv2, VECTOR, 1, IF_ENDLESS_DEVICE, SYS_read },
    { SYS_recvfrom, ONE_BUFFER, 1, IF_WAITING_FOR_ALL, SYS_recvfrom },
    { SYS_recvmsg, MESSAGE, 1, IF_WAITING_FOR_ALL, SYS_recvfrom },
    { SYS_getrandom, ONE_BUFFER, 0, ALWAYS, SYS_getrandom },
};

static uint64_t flags_of(const struct transfer *transfer, const struct system_call *call)
{
    return call->arguments[transfer->layout == MESSAGE ? 2 : 3];
}

/* A datagram is complete, however short it is. Older kernels call every local socket "UNIX". */
static bool is_stream_socket(const char *path)
{
    char protocol[32] = "";

    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strncmp(protocol, "TCP", 3) == 0 || strcmp(protocol, "UNIX-STREAM") == 0;
}

/* Their major number also has /dev/mem, which has offsets, and /dev/kmsg, which gives one message
 * to each read. */
static bool is_endless_device(const struct stat *status)
{
    enum {
        MEMORY_DEVICES = 1,
        ZERO = 5,
        FULL = 7,
        RANDOM = 8,
        URANDOM = 9
    };
    unsigned device = minor(status->st_rdev);

    return S_ISCHR(status->st_mode) && major(status->st_rdev) == MEMORY_DEVICES &&
           (device == ZERO || device == FULL || device == RANDOM || device == URANDOM);
}

/* write(), which does the rest, would not go on from there. */
static bool has_own_offset(const struct system_call *call)
{
    return call->number == SYS_pwritev2 && (int64_t)call->arguments[3] != -1;
}

static bool holds(const struct transfer *transfer, pid_t thread, const struct system_call *call)
{
    struct stat status;
    char path[64];

    if (transfer->condition == ALWAYS)
        return true;

    /* With flags such as RWF_NOWAIT, the caller expects a short count. */
    if ((call->number == SYS_preadv2 || call->number == SYS_pwritev2) &&
        (int)call->arguments[5] != 0)
        return false;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, (int)call->arguments[0]);
    if (transfer->condition == IF_WAITING_FOR_ALL)
        return (flags_of(transfer, call) & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
               is_stream_socket(path);
    if (stat(path, &status) < 0)
        return false;
    if (transfer->condition == IF_FROM_PIPE)
        return S_ISFIFO(status.st_mode);
    if (transfer->condition == UNLESS_FILE && !has_own_offset(call))
        return !S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode);
    return is_endless_device(&status);
}

static bool find_in_vector(struct iovec *part, pid_t thread, uint64_t address, uint64_t count,
                           uint64_t *done)
{
    for (uint64_t i = 0; i < count && i < IOV_MAX; i++) {
        if (!process_read_memory(thread, address + i * sizeof *part, part, sizeof *part))
            return false;
        if (*done < part->iov_len)
            return true;
        *done -= part->iov_len;
    }
    return false;
}

static bool find_rest_of_vector(struct system_call *rest, pid_t thread,
                                const struct transfer *transfer, const struct system_call *call,
                                uint64_t done)
{
    uint64_t address = call->arguments[1];
    uint64_t count = call->arguments[2];
    struct msghdr message;
    struct iovec part;

    if (transfer->layout == MESSAGE) {
        if (!process_read_memory(thread, address, &message, sizeof message))
            return false;
        address = (uintptr_t)message.msg_iov;
        count = message.msg_iovlen;
    }
    if (!find_in_vector(&part, thread, address, count, &done))
        return false;
    *rest = (struct system_call){ transfer->number_for_rest,
                                  { call->arguments[0], (uintptr_t)part.iov_base + done,
                                    part.iov_len - done, flags_of(transfer, call) } };
    return true;
}

static bool find_rest_of_range(struct system_call *rest, const struct transfer *transfer,
                               const struct system_call *call, uint64_t done)
{
    int size = transfer->argument + (transfer->layout == ONE_BUFFER);

    *rest = *call;
    rest->number = transfer->number_for_rest;
    rest->arguments[transfer->argument] += transfer->layout == ONE_BUFFER ? done : 0;
    rest->arguments[size] -= done;

    /* Once it has moved some bytes, splice() does not wait for an empty pipe to fill. */
    if (transfer->condition == IF_FROM_PIPE)
        rest->arguments[size + 1] |= SPLICE_F_NONBLOCK;
    return done < call->arguments[size];
}

bool transfer_find_rest(struct rest *rest, pid_t thread, const struct system_call *call,
                        uint64_t done)
{
    const struct transfer *transfer = transfers;

    while (transfer < transfers + LENGTH(transfers) && transfer->number != call->number)
        transfer++;
    if (transfer == transfers + LENGTH(transfers) || done >= TRANSFER_SIZE_MAX ||
        !holds(transfer, thread, call))
        return false;
    rest->count_address = 0;
    if (transfer->layout == VECTOR || transfer->layout == MESSAGE)
        return find_rest_of_vector(&rest->call, thread, transfer, call, done);
    return find_rest_of_range(&rest->call, transfer, call, done);
}
