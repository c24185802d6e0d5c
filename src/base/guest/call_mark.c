#include "base/guest/call_mark.h"

#include <dlfcn.h>
#include <unwind.h>

/* Less than the kernel puts on the stack for a handler, on any architecture. */
enum {
    SIGNAL_FRAME_SIZE_MIN = 768
};

/* While a handler runs, its signal is blocked, unless it has asked not to be. */
static bool may_be_in_handler(void)
{
    sigset_t blocked;

    signals_get_program_mask(&blocked);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;

        if (sigaction(signal, NULL, &action) < 0)
            continue;

        bool has_handler = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
        if (!has_handler && !(action.sa_flags & SA_RESETHAND))
            continue;
        if (action.sa_flags & SA_NODEFER || sigismember(&blocked, signal))
            return true;
    }
    return false;
}

static int64_t bytes_between(uint64_t upper_mark, uint64_t lower_mark)
{
    return (int64_t)(upper_mark - lower_mark) >> CALL_MARK_FRAME_SHIFT;
}

struct unwinding {
    __typeof__(_Unwind_GetIPInfo) *get_address;
    __typeof__(_Unwind_GetCFA) *get_frame;
    uint64_t earlier_mark;
    bool has_passed_mark;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    struct unwinding *unwinding = context;
    uint64_t mark =
        thread_token() + ((uint64_t)unwinding->get_frame(frame) << CALL_MARK_FRAME_SHIFT);
    int is_interrupted = 0;

    unwinding->get_address(frame, &is_interrupted);
    if (is_interrupted)
        return _URC_END_OF_STACK;
    unwinding->has_passed_mark = bytes_between(unwinding->earlier_mark, mark) <= 0;
    return unwinding->has_passed_mark ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Whether the callers lead up to the mark with no signal's frame among them. False if they cannot
 * be followed that far. It is safe to load the unwinder: if this is a handler, it has interrupted
 * one of our hot calls, and so neither malloc() nor the loader. */
static bool has_only_plain_frames_below(uint64_t earlier_mark)
{
#ifdef __SANITIZE_THREAD__
    /* It calls handlers itself, with no frame of the kernel's. */
    return false;
#endif
    DEFER_SIGNALS;
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_NODELETE);
    __typeof__(_Unwind_Backtrace) *walk = library ? dlsym(library, "_Unwind_Backtrace") : NULL;

    if (!walk)
        return false;

    struct unwinding unwinding = { dlsym(library, "_Unwind_GetIPInfo"),
                                   dlsym(library, "_Unwind_GetCFA"), earlier_mark };
    walk(visit_frame, &unwinding);
    dlclose(library);
    return unwinding.has_passed_mark;
}

/* The cheap tests come first. Each can only prove that there is no handler. */
bool call_mark_is_interrupted(uint64_t earlier_mark, uint64_t own_mark)
{
    KEEP_ERRNO;
    stack_t alternate = { 0 };

    sigaltstack(NULL, &alternate);
    if (alternate.ss_flags & SS_ONSTACK)
        return true;
    return bytes_between(earlier_mark, own_mark) > SIGNAL_FRAME_SIZE_MIN && may_be_in_handler() &&
           !has_only_plain_frames_below(earlier_mark);
}
