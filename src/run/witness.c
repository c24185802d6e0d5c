#include "run/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text/text.h"
#include "os/files.h"
#include "run/helpers.h"

#define NAME "witness"

enum {
    NO_SENDER = -1,
    WAIT_MS = 50
};

struct request {
    int signal; /* to take, or 0 */
    pid_t watched;
};

static pid_t witness;
static int connection = -1;

/* A search for tally by its name must not find the witness. One for the command's words finds the
 * command and tally, and so has to find the witness too. */
static void change_name(char **command)
{
    size_t length = (size_t)(command[0] - program_invocation_name);

    prctl(PR_SET_NAME, NAME);
    text_copy(memset(program_invocation_name, 0, length), length, NAME);
}

static pid_t take_pending(int signal)
{
    siginfo_t info;
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    return sigtimedwait(&wanted, &info, &(struct timespec){ 0 }) == signal ? info.si_pid
                                                                           : NO_SENDER;
}

/* Until the next request. */
static void watch(int socket, pid_t command)
{
    while (poll(&(struct pollfd){ socket, POLLIN }, 1, WAIT_MS) == 0) {
        char state[32];

        sys_read_field(state, sizeof state, "State", "/proc/%d/status", command);
        if (text_upper(state[0]) != 'T')
            kill(getppid(), SIGCONT);
    }
}

/* Its signals stay pending until they are asked for. It ends when tally does. */
__attribute__((noreturn)) static void serve(int socket)
{
    struct request request;

    while (recv(socket, &request, sizeof request, 0) == sizeof request) {
        if (request.watched)
            watch(socket, request.watched);
        if (request.signal)
            send(socket, &(pid_t){ take_pending(request.signal) }, sizeof(pid_t), MSG_NOSIGNAL);
    }
    _exit(0);
}

int witness_start(char **command)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;

    pid_t child = fork();
    int error = child < 0 ? errno : 0;
    if (child == 0) {
        close(ends[0]);
        change_name(command);
        release_inherited_pipes(false, false);
        serve(ends[1]);
    }
    close(ends[1]);
    connection = ends[0];
    witness = child < 0 ? 0 : child;
    return error;
}

void witness_stop(void)
{
    helper_stop(&witness);
}

static bool send_request(struct request request)
{
    return send(connection, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

void witness_watch(pid_t command)
{
    send_request((struct request){ .watched = command });
}

bool witness_has_sent(const siginfo_t *signal)
{
    return signal->si_code == SI_USER && signal->si_pid == witness;
}

bool witness_take(int signal, pid_t sender)
{
    struct pollfd answer = { connection, POLLIN };
    pid_t found = NO_SENDER;
    bool was_continued = false;

    if (!send_request((struct request){ signal }))
        return false;

    /* It may have been stopped with its group, and not continued with tally. */
    while (poll(&answer, 1, WAIT_MS) == 0)
        was_continued = kill(witness, SIGCONT) == 0;
    if (recv(connection, &found, sizeof found, 0) != sizeof found)
        return false;
    if (was_continued && signal != SIGCONT)
        witness_take(SIGCONT, getpid());
    return found == sender;
}
