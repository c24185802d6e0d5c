/* Fails each allocation, and then each system call, of one long use of the library. Every call
 * must give an error or a right answer; afterwards the library must work and have leaked nothing.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "papi_support.h"

#define EXPORTED __attribute__((visibility("default")))

enum {
    PAGES = 600
};

static bool fails_system_calls;
static long victim;
static atomic_long countdown;
static bool *has_struck; /* shared with the parent */

static bool is_next_to_fail(bool is_system_call)
{
    if (is_system_call != fails_system_calls || countdown == 0 || --countdown > 0)
        return false;
    return *has_struck = true;
}

/* ---- Allocations ---- */

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static void *refuse(void)
{
    errno = ENOMEM;
    return NULL;
}

EXPORTED void *malloc(size_t size)
{
    return is_next_to_fail(false) ? refuse() : __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return is_next_to_fail(false) ? refuse() : __libc_calloc(count, size);
}

EXPORTED void *realloc(void *memory, size_t size)
{
    return is_next_to_fail(false) ? refuse() : __libc_realloc(memory, size);
}

/* ---- System calls: a seccomp filter hands them to another thread to decide ---- */

static atomic_int notices = -1;

static void *decide(void *unused)
{
    while (notices < 0)
        usleep(100);
    for (;;) {
        struct seccomp_notif call = { 0 };

        if (ioctl(notices, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
            continue;

        /* Asking a descriptor for its event's id cannot fail. */
        bool can_fail = call.data.nr != SYS_ioctl || call.data.args[1] != PERF_EVENT_IOC_ID;
        struct seccomp_notif_resp answer = { .id = call.id };

        if (can_fail && is_next_to_fail(true))
            answer.error = victim % 2 ? -ENOMEM : -EMFILE;
        else
            answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        ioctl(notices, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return unused;
}

#define HAND_OVER(number)                                                                          \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),                                             \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static void intercept_system_calls(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        HAND_OVER(SYS_perf_event_open),
        HAND_OVER(SYS_openat),
        HAND_OVER(SYS_read),
        HAND_OVER(SYS_ioctl),
        HAND_OVER(SYS_mmap),
        HAND_OVER(SYS_fcntl),
        HAND_OVER(SYS_getdents64),
        HAND_OVER(SYS_getrusage),
        HAND_OVER(SYS_timer_create),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    pthread_t thread;

    assert_ok(pthread_create(&thread, NULL, decide, NULL));
    assert_ok(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    notices = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                           &(struct sock_fprog){ LENGTH(code), code });
    assert_true(notices >= 0);
}

/* ---- The use ---- */

static int errors;

static bool works(int result)
{
    if (result < 0) {
        assert_contains(PAPI_strerror(result), "");
        errors++;
    }
    return result >= 0;
}

static void ignore_overflow(int set, void *address, long long vector, void *context)
{
    (void)set, (void)address, (void)vector, (void)context;
}

static void count_once(int set)
{
    long long values[4];

    if (!works(PAPI_start(set)))
        return;
    touch_pages(PAGES);
    if (works(PAPI_read(set, values)))
        assert_between(values[0], PAGES, PAGES + TASK_SLACK);
    if (works(PAPI_stop(set, values)))
        assert_between(values[0], PAGES, PAGES + TASK_SLACK);
}

static void use_a_set(void)
{
    PAPI_option_t inherit = { .inherit = { PAPI_NULL, PAPI_INHERIT_ALL } };
    int *set = &inherit.inherit.eventset;
    int faults;

    if (!works(PAPI_create_eventset(set)) || !works(PAPI_event_name_to_code(FAULTS, &faults)) ||
        !works(PAPI_add_event(*set, faults)))
        return;

    int expected = 1 + works(PAPI_add_named_event(*set, CLOCK));
    expected += works(PAPI_add_named_event(*set, "user_time"));
    PAPI_add_event(*set, PAPI_TOT_INS);
    assert_between(PAPI_num_events(*set), expected, expected + 1);
    count_once(*set);
    works(PAPI_overflow(*set, faults, 100, 0, ignore_overflow));
    count_once(*set);
    works(PAPI_overflow(*set, faults, 100, PAPI_OVERFLOW_FORCE_SW, ignore_overflow));
    PAPI_remove_named_event(*set, "user_time");
    works(PAPI_set_opt(PAPI_INHERIT, &inherit));
    count_once(*set);
    works(PAPI_cleanup_eventset(*set));
    works(PAPI_destroy_eventset(set));
}

static void use_the_library(void)
{
    static PAPI_event_info_t info;
    PAPI_dmem_info_t memory;

    errors = 0;
    if (works(PAPI_library_init(PAPI_VER_CURRENT))) {
        use_a_set();
        works(PAPI_get_event_info(PAPI_TOT_CYC, &info));
        works(PAPI_get_dmem_info(&memory));
        works(PAPI_get_shared_lib_info() ? PAPI_OK : PAPI_ENOMEM);
        works(PAPI_get_hardware_info() ? PAPI_OK : PAPI_ESYS);
        if (works(PAPI_hl_region_begin("r")))
            works(PAPI_hl_region_end("r"));
    }
    PAPI_shutdown();
}

/* libpfm4 crashes by itself if memory runs out, or a read fails, while it starts. */
static void start_libpfm(void)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW);
    int (*initialize)(void) = NULL;

    if (library)
        *(void **)&initialize = dlsym(library, "pfm_initialize");
    if (initialize)
        initialize();
}

static void fail_one(void)
{
    if (fails_system_calls)
        intercept_system_calls();

    int descriptors = count_descriptors();
    countdown = victim;
    use_the_library();
    countdown = 0;
    use_the_library();
    assert_int_equal(errors, 0);
    assert_int_equal(count_descriptors(), descriptors);
    assert_int_equal(PAPI_get_hardware_info()->totalcpus, sysconf(_SC_NPROCESSORS_ONLN));
    _exit(0);
}

static void fail_each(bool system_calls)
{
    has_struck = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fails_system_calls = system_calls;
    start_libpfm();
    setenv("PAPI_EVENTS", FAULTS, 1);
    setenv("PAPI_OUTPUT_DIRECTORY", scratch_folder(), 1);
    for (victim = 1; victim == 1 || *has_struck; victim++) {
        *has_struck = false;
        expect_success(start_child(fail_one));
    }
    assert_true(victim > 60);
}

TEST(each_allocation)
{
    fail_each(false);
}

TEST(each_system_call)
{
    fail_each(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(each_allocation),
                                        cmocka_unit_test(each_system_call) };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
