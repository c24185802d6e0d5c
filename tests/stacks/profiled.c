/* profiled MS STEP...: a program that knows nothing of Tally. Each step spends MS milliseconds, or
 * a stated multiple, in a function of its own name. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static int ms;
static char **next_word;

/* The number keeps the compiler from merging functions that are the same. */
#define WORKER(name, number)                                                                       \
    static NOINLINE void name(int length_ms)                                                       \
    {                                                                                              \
        __asm__ volatile("" : : "r"(number));                                                      \
        WORK(length_ms);                                                                           \
    }

WORKER(hot, 1)
WORKER(warm, 2)
WORKER(in_comparison, 3)
WORKER(in_handler, 4)
WORKER(in_thread, 5)
WORKER(in_child, 6)
WORKER(at_bottom, 7)
WORKER(in_turns, 8)

/* ---- On the CPU ---- */

static inline __attribute__((always_inline)) void inlined(void)
{
    WORK(ms); /* the hot line */
}

static void shares(void)
{
    hot(3 * ms);
    warm(2 * ms);
    inlined();
}

static int compare(const void *left, const void *right)
{
    in_comparison(ms);
    return *(const int *)left - *(const int *)right;
}

static void sort(void)
{
    int numbers[] = { 2, 1 };

    qsort(numbers, 2, sizeof *numbers, compare);
}

static void handle(int signal)
{
    (void)signal;
    in_handler(ms); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it only reads a clock */
    KEEP_FRAME();
}

static void interrupted(void)
{
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    KEEP_FRAME();
}

static void *run_thread(void *unused)
{
    in_thread(ms);
    KEEP_FRAME();
    return unused;
}

static void threads(void)
{
    pthread_t started[2];

    for (int i = 0; i < 2; i++)
        pthread_create(&started[i], NULL, run_thread, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(started[i], NULL);
}

/* On an arm64 CPU that does not mark pages as accessed by itself, a child's first access to each
 * page faults. The kernel cannot take a fault while it copies a stack, so the copy would end there.
 */
static void touch_stack(void)
{
    for (volatile char *byte = __builtin_frame_address(0); byte < (char *)environ; byte++)
        (void)*byte;
}

static void child(void)
{
    if (fork() == 0) {
        touch_stack();
        in_child(ms);
        _exit(0);
    }
    wait(NULL);
    KEEP_FRAME();
}

static NOINLINE void recurse(int depth)
{
    if (depth > 0)
        recurse(depth - 1);
    else
        at_bottom(ms);
    KEEP_FRAME();
}

static void deep(void)
{
    recurse(1000);
    KEEP_FRAME();
}

/* Its callers are further up than any sample reaches. */
static void huge_frame(void)
{
    char variables[200000];

    memset(variables, 1, sizeof variables);
    at_bottom(ms);
    __asm__ volatile("" : : "r"(variables) : "memory");
}

#ifndef IS_STATIC
/* load PATH */
static void load(void)
{
    void *library = dlopen(*next_word++, RTLD_NOW);
    void (*run)(int) = (void (*)(int))dlsym(library, "plugin_run");

    run(ms);
    dlclose(library);
}
#endif

/* exec PROGRAM ARGUMENT... */
static void exec(void)
{
    execv(*next_word, next_word);
}

/* Calls through a copy of a trampoline as Python makes them, which the map of the process names. */
static void generated(void)
{
#if defined(__x86_64__)
    static const unsigned char code[] = {
        0x48, 0x83, 0xec, 8, 0xff, 0xd1, 0x48, 0x83, 0xc4, 8, 0xc3
    };
#else
    static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0060, 0xa8c17bfd, 0xd65f03c0 };
#endif
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *copy = memcpy(page + 64, code, sizeof code);
    char path[64];

    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(copy, copy + sizeof code);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx py::solve:/work/a b.py\n", (unsigned long)copy, sizeof code);
    fclose(map);
    puts(path);
    ((void (*)(int, int, int, void (*)(int)))copy)(ms, 0, 0, hot);
    KEEP_FRAME();
}

/* ---- In the kernel ---- */

static void reading(void)
{
    static char bytes[16 << 10];
    int zeros = open("/dev/zero", O_RDONLY);

    for (long long end_ns = cpu_time_ns() + ms * 1000000LL; cpu_time_ns() < end_ns;)
        for (int i = 0; i < 100; i++)
            if (read(zeros, bytes, sizeof bytes) < 0)
                exit(1);
    close(zeros);
}

/* 100 page faults for each millisecond */
static void faulting(void)
{
    size_t page_size = (size_t)getpagesize();

    for (int i = 0; i < ms; i++) {
        char *pages = mmap(NULL, 100 * page_size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (size_t page = 0; page < 100; page++)
            pages[page * page_size] = 1;
        munmap(pages, 100 * page_size);
    }
    KEEP_FRAME();
}

/* ---- Off the CPU ---- */

static NOINLINE void sleeping(void)
{
    usleep(1000 * (unsigned)ms);
    KEEP_FRAME();
}

static NOINLINE void napping(void)
{
    for (int i = 0; i < ms / 2; i++)
        usleep(2000);
    KEEP_FRAME();
}

/* After a calm time, when looks are rare, one wait and then many short ones. */
static void pausing(void)
{
    for (int i = 0; i < 4; i++) {
        hot(17 * ms);
        sleeping();
        napping();
    }
}

static void *wait_for_lock(void *lock)
{
    pthread_mutex_lock(lock);
    KEEP_FRAME();
    return NULL;
}

static void locking(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t waiter;

    pthread_mutex_lock(&lock);
    pthread_create(&waiter, NULL, wait_for_lock, &lock);
    usleep(1000 * (unsigned)ms);
    pthread_mutex_unlock(&lock);
    pthread_join(waiter, NULL);
}

static void piping(void)
{
    int ends[2];
    char byte;

    if (pipe(ends) < 0 || fork() == 0) {
        usleep(1000 * (unsigned)ms);
        _exit(0);
    }
    close(ends[1]);
    if (read(ends[0], &byte, 1) == 0)
        wait(NULL);
    KEEP_FRAME();
}

static void *take_turns(void *unused)
{
    in_turns(ms);
    return unused;
}

/* Three threads on one CPU. Each waits for it twice as long as it runs. */
static void crowding(void)
{
    pthread_t started[3];
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, take_turns, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
}

/* ---- For the test's own use ---- */

/* create PATH */
static void create(void)
{
    close(creat(*next_word++, 0666));
}

/* move OLD NEW */
static void move(void)
{
    rename(next_word[0], next_word[1]);
    next_word += 2;
}

/* until PATH: works until that file exists. */
static void until(void)
{
    for (const char *path = *next_word++; access(path, F_OK) != 0;)
        warm(1);
}

#define STEP(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    STEP(shares),  STEP(sort),     STEP(interrupted), STEP(threads),   STEP(child),
    STEP(deep),    STEP(exec),     STEP(huge_frame),  STEP(generated), STEP(reading),
    STEP(napping), STEP(faulting), STEP(sleeping),    STEP(locking),   STEP(piping),
    STEP(create),  STEP(crowding), STEP(until),       STEP(move),      STEP(pausing),
#ifndef IS_STATIC
    STEP(load),
#endif
};

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    ms = (int)strtol(argv[1], NULL, 10);
    for (next_word = argv + 2; *next_word;) {
        const char *name = *next_word++;
        size_t i = 0;

        while (i < sizeof steps / sizeof *steps && strcmp(steps[i].name, name) != 0)
            i++;
        if (i == sizeof steps / sizeof *steps)
            return 2;
        steps[i].run();
    }
    return 0;
}
