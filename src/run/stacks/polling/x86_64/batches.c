/* System calls that handle several messages or requests, and return early if the thread is stopped.
 */
#include <limits.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/util.h"
#include "run/stacks/polling/interruption.h"
#include "run/stacks/polling/x86_64/rest.h"
#include "symbols/unwind/stack_memory.h"

enum {
    IO_EVENT_SIZE = 32
};

static bool find_rest_of_messages(struct rest *rest, const struct system_call *call, uint64_t done)
{
    *rest = (struct rest){ *call };
    rest->call.arguments[1] += done * sizeof(struct mmsghdr);
    rest->call.arguments[2] = (unsigned)call->arguments[2] - done;
    return done < (unsigned)call->arguments[2];
}

/* On a stream, the last message that counts as sent may be sent only in part. */
static bool find_rest_of_sending(struct rest *rest, pid_t thread, const struct system_call *call,
                                 uint64_t done)
{
    uint64_t last = call->arguments[1] + (done - 1) * sizeof(struct mmsghdr);
    struct system_call send = { SYS_sendmsg, { call->arguments[0], last, call->arguments[3] } };
    struct system_call limited = *call;
    struct mmsghdr message;

    if (!process_read_memory(thread, last, &message, sizeof message))
        return false;
    if (message.msg_len > 0 && transfer_find_rest(rest, thread, &send, message.msg_len)) {
        rest->count_address = last + offsetof(struct mmsghdr, msg_len);
        return true;
    }
    limited.arguments[2] = MIN((unsigned)call->arguments[2], IOV_MAX);
    return find_rest_of_messages(rest, &limited, done);
}

/* The kernel leaves the time that remains in the timeout. It also keeps the stop as the socket's
 * error, which the rest takes away before the program can see it. */
static bool find_rest_of_receiving(struct rest *rest, pid_t thread, const struct system_call *call,
                                   uint64_t done)
{
    struct timespec left = { .tv_sec = 1 };

    if (call->arguments[3] & (MSG_WAITFORONE | MSG_DONTWAIT | MSG_OOB))
        return false;
    if (call->arguments[4] && !process_read_memory(thread, call->arguments[4], &left, sizeof left))
        return false;
    return (left.tv_sec > 0 || left.tv_nsec > 0) && find_rest_of_messages(rest, call, done);
}

/* Finishing a recvmmsg() takes a real error of its socket away too. */
bool interruption_could_harm(long call_number)
{
    return call_number == SYS_recvmmsg;
}

/* The arguments are the context, the least and the most events, and where they go. */
static bool find_rest_of_events(struct rest *rest, pid_t thread, const struct system_call *call,
                                uint64_t done)
{
    (void)thread;
    *rest = (struct rest){ *call };
    rest->call.arguments[1] -= done;
    rest->call.arguments[2] -= done;
    rest->call.arguments[3] += done * IO_EVENT_SIZE;
    return done < call->arguments[1];
}

/* io_uring_enter() is left out. Its wait also ends when one of the ring's timeouts does, and
 * nothing tells that from a stop. Waiting again could last for ever. */
static const struct {
    long number;
    __typeof__(batch_find_rest) *find_rest;
} batches[] = {
    { SYS_sendmmsg, find_rest_of_sending },
    { SYS_recvmmsg, find_rest_of_receiving },
    { SYS_io_getevents, find_rest_of_events },
    { SYS_io_pgetevents, find_rest_of_events },
};

bool batch_find_rest(struct rest *rest, pid_t thread, const struct system_call *call, uint64_t done)
{
    for (size_t i = 0; i < LENGTH(batches); i++)
        if (batches[i].number == call->number)
            return batches[i].find_rest(rest, thread, call, done);
    return false;
}
