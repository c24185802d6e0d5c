#include "run/stacks/symbolizer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/command/log.h"
#include "base/text/text.h"
#include "run/helpers.h"
#include "run/stacks/naming.h"

/* A batch system may kill this helper along with the job, so it does not leave all names to the
 * end. Each pass reads the debug information again, so the interval between passes doubles. */
static const uint64_t FIRST_INTERVAL_NS = 30 * NS_PER_S;
static const uint64_t LONGEST_INTERVAL_NS = 900 * NS_PER_S;

enum {
    ADDRESSES_PER_MESSAGE = 2048,
    OPEN_MODULES_MAX = 100
};

/* A message is the facts and then the addresses. It carries the module's descriptor. */
union descriptor_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

/* ---- In the helper ---- */

/* False when tally has sent its last. */
static bool receive(struct naming *self, int socket)
{
    struct module_facts facts;
    uint64_t addresses[ADDRESSES_PER_MESSAGE];
    struct iovec parts[] = { { &facts, sizeof facts }, { addresses, sizeof addresses } };
    union descriptor_message control;
    struct msghdr message = { .msg_iov = parts, LENGTH(parts), &control, sizeof control };
    ssize_t length = recvmsg(socket, &message, 0);

    if (length < (ssize_t)sizeof facts)
        return false;

    int fd = -1;
    if (CMSG_FIRSTHDR(&message))
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    naming_add(self, &facts, fd, addresses, ((size_t)length - sizeof facts) / sizeof *addresses);
    return true;
}

/* For poll(). */
static int milliseconds_until(uint64_t due_ns)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    return due_ns > now_ns ? (int)((due_ns - now_ns) / NS_PER_MS) + 1 : 0;
}

__attribute__((noreturn)) static void serve(struct naming *self, int socket)
{
    uint64_t interval_ns = FIRST_INTERVAL_NS;
    uint64_t due_ns = clock_ns(CLOCK_MONOTONIC) + interval_ns;

    prctl(PR_SET_NAME, "symbolizer");
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    release_inherited_pipes(false, false);
    for (;;) {
        int worker_fd = self->background_worker ? self->background_fd : -1;
        struct pollfd sources[] = { { socket, POLLIN }, { worker_fd } };

        poll(sources, LENGTH(sources), milliseconds_until(due_ns));
        if (sources[0].revents && !receive(self, socket))
            break;
        if (sources[1].revents)
            naming_go_on(self);
        if (naming_module_count(self) >= OPEN_MODULES_MAX)
            naming_finish(self);
        if (clock_ns(CLOCK_MONOTONIC) >= due_ns) {
            naming_begin_in_background(self);
            interval_ns = MIN(2 * interval_ns, LONGEST_INTERVAL_NS);
            due_ns = clock_ns(CLOCK_MONOTONIC) + interval_ns;
        }
    }
    naming_finish(self);
    _exit(0);
}

/* ---- In tally ---- */

int symbolizer_start(struct symbolizer *self, const struct recording *recording,
                     const struct guest_file *file, const struct naming_options *options)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;

    pid_t child = fork();
    int result = child < 0 ? -errno : 0;
    if (child == 0) {
        close(ends[0]);
        serve(&(struct naming){ recording, file, *options }, ends[1]);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return result;
    }

    /* So it outlives a signal to the command's group. */
    setpgid(child, child);
    *self = (struct symbolizer){ child, ends[0] };
    return 0;
}

/* Sends the last of its addresses. False if the helper is busy. */
static bool send_some(const struct symbolizer *self, struct module *module, bool may_wait)
{
    struct buffer *addresses = &module->new_addresses;
    size_t size = MIN(addresses->length, ADDRESSES_PER_MESSAGE * sizeof(uint64_t));
    struct module_facts facts = { module->number, module->is_generated ? module->process : 0,
                                  module->mapped_ns };
    struct iovec parts[] = { { &facts, sizeof facts },
                             { addresses->bytes + addresses->length - size, size } };
    union descriptor_message control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
    struct msghdr message = { .msg_iov = parts, LENGTH(parts) };

    text_copy(facts.path, sizeof facts.path, module->path);
    if (module->file) {
        facts.status = module->file->status;
        memcpy(CMSG_DATA(&control.header), &module->file->fd, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    if (sendmsg(self->socket, &message, MSG_NOSIGNAL | (may_wait ? 0 : MSG_DONTWAIT)) < 0 &&
        (errno == EAGAIN || errno == ETOOMANYREFS))
        return false;
    addresses->length -= size;
    return true;
}

bool symbolizer_send(struct symbolizer *self, struct modules *modules, bool may_wait)
{
    /* A user may have only so many descriptors on their way at a time. */
    enum {
        TRIES_MAX = 10000
    };
    int tries = 0;

    BUFFER_FOR_EACH (struct module *, module, &modules->all) {
        while ((*module)->new_addresses.length > 0) {
            if (send_some(self, *module, may_wait))
                continue;
            if (!may_wait || ++tries == TRIES_MAX)
                return false;
            poll(NULL, 0, 1);
        }
    }
    return true;
}

void symbolizer_release(const struct symbolizer *self)
{
    if (self->process)
        shutdown(self->socket, SHUT_WR);
}

static bool is_asked_to_end(void)
{
    sigset_t pending;

    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGQUIT);
}

void symbolizer_finish(struct symbolizer *self)
{
    enum {
        LOOK_INTERVAL_MS = 100
    };
    struct pollfd end = { self->socket, POLLIN };

    if (!self->process)
        return;
    symbolizer_release(self);
    while (poll(&end, 1, LOOK_INTERVAL_MS) == 0 && !is_asked_to_end())
        continue;
    if (end.revents)
        waitpid(self->process, NULL, 0);
    close(self->socket);
    self->process = 0;
}
