#include "cli/stat/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "os/cpus.h"
#include "os/files.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128
};

static sigset_t awaited;

static struct {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit descriptors;
} original;

/* Room for the 8,192 CPUs that Linux can have. */
struct affinity {
    cpu_set_t sets[8];
};

static struct affinity own_affinity, pinned_affinity;
static bool is_pinned;

static int set_affinity(const struct affinity *affinity)
{
    return sched_setaffinity(0, sizeof *affinity, affinity->sets);
}

/* The kernel quietly leaves out the CPUs that we may not use. */
static int prepare_pinning(const char *text)
{
    struct affinity granted = { 0 };
    struct int_list cpus;
    int status = 0;

    if (cpus_parse(&cpus, text) < 0)
        return complain("--pin takes a list of CPUs such as 0-3,8, not '%.100s'", text);
    for (size_t i = 0; i < cpus.count; i++)
        CPU_SET_S(cpus.items[i], sizeof pinned_affinity, pinned_affinity.sets);
    sched_getaffinity(0, sizeof own_affinity, own_affinity.sets);
    if (set_affinity(&pinned_affinity) == 0)
        sched_getaffinity(0, sizeof granted, granted.sets);
    set_affinity(&own_affinity);
    for (size_t i = 0; i < cpus.count && status == 0; i++)
        if (!CPU_ISSET_S(cpus.items[i], sizeof granted, granted.sets))
            status =
                complain("cannot pin to CPU %d: it is not online, or outside this job's cpuset",
                         cpus.items[i]);
    int_list_free(&cpus);
    is_pinned = true;
    return status;
}

int workload_prepare(const char *pinned_cpus)
{
    /* Batch systems warn a job with SIGUSR1 or SIGUSR2, and that is meant for the command. */
    static const int signals[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };

    sigemptyset(&awaited);
    for (size_t i = 0; i < LENGTH(signals); i++)
        sigaddset(&awaited, signals[i]);

    /* A closed pipe must not end us while the command runs. */
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &original.mask);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &original.on_child);

    /* A counter for each event on each CPU soon passes the usual 1,024. */
    getrlimit(RLIMIT_NOFILE, &original.descriptors);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){ original.descriptors.rlim_max, original.descriptors.rlim_max });

    /* The kernel's accounting loses an orphan, unless it becomes our child. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return pinned_cpus ? prepare_pinning(pinned_cpus) : 0;
}

__attribute__((noreturn)) static void become(char **command, int report)
{
    setrlimit(RLIMIT_NOFILE, &original.descriptors);
    sigaction(SIGCHLD, &original.on_child, NULL);
    sigprocmask(SIG_SETMASK, &original.mask, NULL);
    execvp(command[0], command);

    int error = errno;
    _exit(write(report, &error, sizeof error) < 0 ? EXIT_TALLY_FAILED : EXIT_CANNOT_RUN);
}

/* After fork() the child would take page faults of its own, and the kernel's accounting would put
 * them down to the command. */
static pid_t spawn(char **command, int report)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

    if (child == 0)
        become(command, report); /* NOLINT(clang-analyzer-unix.Vfork) */
    return child;
}

/* The child waits until it is traced. Its count begins after the exec, so fork() does no harm. */
static pid_t spawn_traced(char **command, int report)
{
    int gate[2];
    char go = 0;

    if (pipe2(gate, O_CLOEXEC) < 0)
        return -1;

    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        if (read(gate[0], &go, 1) == 1)
            become(command, report);
        _exit(EXIT_TALLY_FAILED);
    }

    int error = child < 0 ? errno : tracer_attach(child);
    if (error)
        complain("--per-thread follows a command with ptrace, and that is refused here");
    else if (write(gate[1], &go, 1) < 0)
        error = errno;
    close(gate[0]);
    close(gate[1]);
    errno = error;
    return error ? -1 : child;
}

int workload_launch(struct workload *workload, char **command)
{
    int report[2];
    int error = 0;

    if (pipe2(report, O_CLOEXEC) < 0)
        return complain("cannot run %s: %s", command[0], strerror(errno));
    for (const char **setting = workload->settings; *setting; setting++)
        putenv((char *)*setting);
    /* A child that is born on its CPUs does not begin with a migration. */
    if (is_pinned)
        set_affinity(&pinned_affinity);
    workload->child = (workload->tracer ? spawn_traced : spawn)(command, report[1]);
    if (workload->child < 0)
        error = errno;
    else if (workload->tracer)
        tracer_await_exec(workload->child);
    if (is_pinned)
        set_affinity(&own_affinity);
    for (const char **setting = workload->settings; *setting; setting++) {
        char *name = must_have(strndup(*setting, strcspn(*setting, "=")));

        unsetenv(name);
        free(name);
    }
    close(report[1]);
    if (read(report[0], &error, sizeof error) > 0)
        waitpid(workload->child, NULL, 0);
    close(report[0]);
    if (error == 0)
        return 0;
    complain("cannot run %s: %s", command[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool reap(struct workload *workload)
{
    struct rusage usage;
    bool has_ended = false;
    int status;

    for (pid_t child; (child = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
        if (workload->tracer)
            tracer_handle(workload->tracer, child, status);
        if (child != workload->child || WIFSTOPPED(status))
            continue;
        has_ended = true;
        workload->cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
        workload->exit_status =
            WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return has_ended;
}

/* A zombie with threads left is a process whose main thread alone has ended. */
static bool has_gone(pid_t process)
{
    char state[32];
    uint64_t threads = 0;

    if (kill(process, 0) < 0 && errno == ESRCH)
        return true;
    sys_read_field(state, sizeof state, "State", "/proc/%d/status", process);
    return state[0] == 'Z' &&
           sys_read_number(&threads, "Threads", "/proc/%d/status", process) == 0 && threads == 1;
}

bool workload_wait(struct workload *workload, uint64_t deadline_ns)
{
    for (uint64_t now_ns; (now_ns = clock_ns(CLOCK_MONOTONIC)) < deadline_ns;) {
        struct timespec timeout = timespec_from_ns(MIN(deadline_ns - now_ns, 3600 * NS_PER_S));
        siginfo_t sender;
        int signal = sigtimedwait(&awaited, &sender, &timeout);

        if (signal == SIGCHLD && reap(workload))
            return true;
        if (signal < 0 || signal == SIGCHLD)
            continue;
        workload->was_interrupted |= signal != SIGUSR1 && signal != SIGUSR2;
        if (!workload->child)
            return true;
        /* What comes from the terminal has reached the command too. */
        if (sender.si_code != SI_KERNEL && sender.si_pid != workload->child)
            kill(workload->child, signal);
    }
    return workload->child ? reap(workload) : workload->watched && has_gone(workload->watched);
}
