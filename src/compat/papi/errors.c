#include "compat/papi/errors.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tally/tally.h>

#include "base/guest/guest.h"

enum {
    DETAIL_MAX = 700,
    KEPT_BYTES_MAX = 64 * 1024
};

#define MEANING(code, text) [-(code)] = { #code, text }

static const struct {
    const char *symbol;
    const char *text;
} meanings[] = {
    MEANING(PAPI_OK, "Success"),
    MEANING(PAPI_EINVAL, "An argument is not valid"),
    MEANING(PAPI_ENOMEM, "Out of memory"),
    MEANING(PAPI_ESYS, "A system call failed"),
    MEANING(PAPI_ECMP, "The component cannot do that"),
    MEANING(PAPI_ECLOST, "The counters did not count all the time"),
    MEANING(PAPI_EBUG, "A fault in the library"),
    MEANING(PAPI_ENOEVNT, "The event is not available"),
    MEANING(PAPI_ECNFLCT, "The event conflicts with others"),
    MEANING(PAPI_ENOTRUN, "The event set is stopped"),
    MEANING(PAPI_EISRUN, "The event set is running"),
    MEANING(PAPI_ENOEVST, "There is no such event set"),
    MEANING(PAPI_ENOTPRESET, "There is no such preset"),
    MEANING(PAPI_ENOCNTR, "There are no hardware counters"),
    MEANING(PAPI_EMISC, "Another kind of error"),
    MEANING(PAPI_EPERM, "Not permitted"),
    MEANING(PAPI_ENOINIT, "The library is not initialised"),
    MEANING(PAPI_ENOCMP, "There is no such component, or the event set has none"),
    MEANING(PAPI_ENOSUPP, "That is not supported"),
    MEANING(PAPI_ENOIMPL, "That is not implemented"),
    MEANING(PAPI_EBUF, "The buffer is too small"),
    MEANING(PAPI_EINVAL_DOM, "The domain cannot be counted"),
    MEANING(PAPI_EATTR, "A mask or modifier of the event is wrong or missing"),
    MEANING(PAPI_ECOUNT, "There are too many events"),
    MEANING(PAPI_ECOMBO, "These features cannot be combined"),
    MEANING(PAPI_ECMP_DISABLED, "The event's component is disabled"),
    MEANING(PAPI_EDELAY_INIT, "The component starts on first use"),
    MEANING(PAPI_EMULPASS, "The event needs more than one pass"),
    MEANING(PAPI_PARTIAL, "The component is disabled in part"),
};

static _Thread_local struct {
    int code;
    int quiet_depth;
    bool is_in_handler;
    char detail[DETAIL_MAX];
} last;

/* Programs hold on to PAPI_strerror()'s results, so its sentences are never freed or changed. */
struct kept_text {
    struct kept_text *next;
    char text[];
};

static struct kept_text *_Atomic kept_texts;
static atomic_size_t kept_bytes;

static int print_failure(int code);

static atomic_int debug_level = PAPI_QUIET;
static _Atomic PAPI_debug_handler_t debug_handler = print_failure;

static int print_failure(int code)
{
    if (code > 0 || code <= -PAPI_NUM_ERRORS)
        return code;
    fprintf(stderr, "PAPI Error: Error Code %d, %s, %s: %s\n", code, meanings[-code].symbol,
            meanings[-code].text, last.detail);
    if (debug_level == PAPI_VERB_ESTOP)
        exit(-code);
    return code;
}

void papi_record_failure(int code, const char *format, ...)
{
    KEEP_ERRNO;
    PAPI_debug_handler_t handler = debug_handler;
    char detail[DETAIL_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    memcpy(last.detail, detail, strlen(detail) + 1);
    last.code = code;
    if (debug_level != PAPI_QUIET && handler && last.quiet_depth == 0) {
        papi_begin_quiet();
        last.is_in_handler = true;
        handler(code);
        last.is_in_handler = false;
        papi_end_quiet();
    }
}

int papi_fail_native(int error)
{
    static const int codes[] = {
        [-TALLY_EINVAL] = PAPI_EINVAL,        [-TALLY_ENOMEM] = PAPI_ENOMEM,
        [-TALLY_ESYSTEM] = PAPI_ESYS,         [-TALLY_ENOEVENT] = PAPI_ENOEVNT,
        [-TALLY_EMODIFIER] = PAPI_EATTR,      [-TALLY_ENOPMU] = PAPI_ENOEVNT,
        [-TALLY_EUNSUPPORTED] = PAPI_ENOEVNT, [-TALLY_EPERM] = PAPI_EPERM,
        [-TALLY_ECOUNTERS] = PAPI_ECNFLCT,    [-TALLY_ENOTARGET] = PAPI_EINVAL,
        [-TALLY_ERUNNING] = PAPI_EISRUN,      [-TALLY_ESTOPPED] = PAPI_ENOTRUN,
        [-TALLY_ELOST] = PAPI_ECLOST,
    };
    int code = error < 0 && -error < (int)LENGTH(codes) ? codes[-error] : PAPI_EMISC;

    return papi_fail(code, "%s", tally_last_error());
}

const char *papi_last_detail(void)
{
    return last.detail;
}

bool papi_is_reporting_failure(void)
{
    return last.is_in_handler;
}

void papi_begin_quiet(void)
{
    last.quiet_depth++;
}

void papi_end_quiet(void)
{
    last.quiet_depth--;
}

/* NULL once a program has asked for very many different ones. */
static char *keep(const char *text)
{
    size_t size = strlen(text) + 1;

    for (struct kept_text *kept = kept_texts; kept; kept = kept->next)
        if (strcmp(kept->text, text) == 0)
            return kept->text;
    if (kept_bytes + size > KEPT_BYTES_MAX)
        return NULL;

    GUEST_CALL;
    struct kept_text *kept = malloc(sizeof *kept + size);
    if (!kept)
        return NULL;
    kept_bytes += size;
    memcpy(kept->text, text, size);
    kept->next = kept_texts;
    while (!atomic_compare_exchange_weak(&kept_texts, &kept->next, kept))
        continue;
    return kept->text;
}

char *PAPI_strerror(int code)
{
    KEEP_ERRNO;
    char text[2 * DETAIL_MAX];
    char *kept = NULL;

    if (code > 0 || code <= -PAPI_NUM_ERRORS)
        return NULL;
    if (code != PAPI_OK && code == last.code) {
        snprintf(text, sizeof text, "%s: %s", meanings[-code].text, last.detail);
        kept = keep(text);
    }
    return kept ? kept : (char *)meanings[-code].text;
}

void PAPI_perror(const char *prefix)
{
    KEEP_ERRNO;

    fprintf(stderr, "%s%s%s%s%s\n", prefix ? prefix : "", prefix ? ": " : "",
            meanings[-last.code].text, last.code ? ": " : "", last.detail);
}

int PAPI_set_debug(int level)
{
    if (level != PAPI_QUIET && level != PAPI_VERB_ECONT && level != PAPI_VERB_ESTOP)
        return papi_fail(PAPI_EINVAL, "%d is no debug level", level);
    debug_level = level;
    return PAPI_OK;
}

PAPI_debug_option_t papi_get_debug(void)
{
    return (PAPI_debug_option_t){ debug_level, debug_handler };
}

void papi_set_debug_handler(PAPI_debug_handler_t handler)
{
    debug_handler = handler;
}
