#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77,
    NOBODY = 65534,
    CHILD_SECONDS_MAX = 240
};

void check_words(const char *text, const char *words, const char *file, int line)
{
    if (!text || !strstr(text, words)) {
        print_error("\"%s\" is not in \"%s\"\n", words, text ? text : "(null)");
        _fail(file, line);
    }
}

void check_result(int result, int code, const char *words, const char *call, const char *file,
                  int line)
{
    if (result != code) {
        print_error("%s gave %d, not %d: %s\n", call, result, code, tally_last_error());
        _fail(file, line);
    }
    check_words(tally_last_error(), words, file, line);
}

void check_range(long long value, long long low, long long high, const char *what, const char *file,
                 int line)
{
    if (value < low || value > high) {
        print_error("%s is %lld, not from %lld to %lld\n", what, value, low, high);
        _fail(file, line);
    }
}

void skip_all(const char *reason)
{
    printf("skipped: %s\n", reason);
    exit(EXIT_SKIPPED);
}

void require_perf(void)
{
    struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof attr,
                                    .exclude_kernel = 1 };
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

    if (fd < 0)
        skip_all("this user may not call perf_event_open; see tally doctor");
    close(fd);
}

struct tally_set *must_open(const char *events, const struct tally_set_options *options)
{
    struct tally_set *set;

    assert_ok(tally_set_open(&set, events, options));
    return set;
}

int64_t count_faults(struct tally_set *set, long pages)
{
    int64_t counts[64];

    assert_ok(tally_set_start(set));
    touch_pages(pages);
    assert_ok(tally_set_stop_counts(set, counts));
    return counts[0];
}

/* Hidden from the sanitizers, whose shadow memory would take faults of its own. */
__attribute__((no_sanitize("address", "thread"))) void touch_pages(long pages)
{
    enum {
        PAGES_AT_ONCE = 256
    };
    static _Alignas(1 << 16) char memory[64][PAGES_AT_ONCE << 12];
    static unsigned long long in_use;
    size_t page_size = (size_t)getpagesize();
    long pages_at_once = (long)(sizeof *memory / page_size);
    unsigned slot = 0;

    while (__atomic_fetch_or(&in_use, 1ULL << slot, __ATOMIC_ACQUIRE) & 1ULL << slot)
        slot = (slot + 1) % LENGTH(memory);
    for (; pages > 0; pages -= pages_at_once) {
        madvise(memory[slot], sizeof *memory, MADV_NOHUGEPAGE);
        for (long i = 0; i < pages && i < pages_at_once; i++)
            ((volatile char *)memory[slot])[(size_t)i * page_size] = 1;
        madvise(memory[slot], sizeof *memory, MADV_DONTNEED);
    }
    __atomic_fetch_and(&in_use, ~(1ULL << slot), __ATOMIC_RELEASE);
}

static long long thread_cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

void spin_ns(long long cpu_ns)
{
    for (long long end = thread_cpu_ns() + cpu_ns; thread_cpu_ns() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

void nap(int times)
{
    for (int i = 0; i < times; i++)
        usleep(1000);
}

int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    if (!folder)
        abort();
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*state >> 33);
}

pid_t start_child(void (*body)(void))
{
    static const int caught_by_cmocka[] = { SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS };

    fflush(NULL);

    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;

    /* A failure ends the child, which must not go on to the next test. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (size_t i = 0; i < LENGTH(caught_by_cmocka); i++)
        signal(caught_by_cmocka[i], SIG_DFL);
    alarm(CHILD_SECONDS_MAX);
    body();
    exit(0);
}

void expect_success(pid_t child)
{
    int status = -1;

    assert_int_equal(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    assert_int_equal(status, 0);
}

struct worker start_worker(long pages)
{
    int go[2];
    char byte;

    assert_ok(pipe(go));

    struct worker worker = { fork(), go[1] };
    if (worker.pid == 0) {
        close(go[1]);
        if (read(go[0], &byte, 1) == 1)
            touch_pages(pages);
        _exit(0);
    }
    close(go[0]);
    /* Until it is waiting, it takes faults of its own. */
    nap(20);
    return worker;
}

void finish_worker(struct worker worker)
{
    assert_int_equal(write(worker.go, "", 1), 1);
    close(worker.go);
    expect_success(worker.pid);
}

static void *touch_in_thread(void *pages)
{
    touch_pages(*(long *)pages);
    return NULL;
}

void touch_pages_in_thread(long pages)
{
    pthread_t thread;

    assert_ok(pthread_create(&thread, NULL, touch_in_thread, &pages));
    assert_ok(pthread_join(thread, NULL));
}

void forbid_perf(int error)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    assert_ok(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    assert_ok(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ LENGTH(code), code }));
}

void drop_privileges(void)
{
    if (geteuid() != 0)
        return;
    assert_ok(setgid(NOBODY));
    assert_ok(setuid(NOBODY));
    /* Or it could not even read its own /proc files. */
    assert_ok(prctl(PR_SET_DUMPABLE, 1));
}

bool forbid_or_require_perf(int argc, char **argv)
{
    bool is_forbidden = argc > 1 && strcmp(argv[1], "forbidden") == 0;

    if (is_forbidden)
        forbid_perf(EPERM);
    else
        require_perf();
    return is_forbidden;
}

static char scratch[64];
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_scratch(void)
{
    if (scratch_owner == getpid())
        nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    remove_scratch();
    snprintf(scratch, sizeof scratch, "/tmp/tally-test-XXXXXX");
    assert_non_null(mkdtemp(scratch));
    scratch_owner = getpid();
    atexit(remove_scratch);
    return scratch;
}

void fake_file(const char *path, const char *text)
{
    char full[PATH_MAX];

    if (!getenv("TALLY_SYSROOT"))
        setenv("TALLY_SYSROOT", scratch_folder(), 1);
    snprintf(full, sizeof full, "%s%s", scratch, path);
    for (char *slash = full + strlen(scratch); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(full, 0755);
        *slash = '/';
    }

    FILE *file = fopen(full, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}
