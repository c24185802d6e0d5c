/* PAPI's error codes, with a sentence behind each failure. */
#pragma once

#include <stdbool.h>

#include <papi.h>

#include "base/util.h"

#define NAME_FORMAT "%.100s"

/* Records the sentence for this thread, and does what the debug level asks. */
void papi_record_failure(int code, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same, and yields `code`. */
#define papi_fail(code, ...) (papi_record_failure((code), __VA_ARGS__), (code))
#define papi_fail_null(what) papi_fail(PAPI_EINVAL, "%s: %s is NULL", __func__, (what))
#define papi_fail_no_memory() papi_fail(PAPI_ENOMEM, "%s could not allocate", __func__)

/* For a TALLY_E* code, whose sentence is in tally_last_error(). */
int papi_fail_native(int error);

/* The sentence of this thread's last failure. */
const char *papi_last_detail(void);

/* While a call tries things whose failure is no error, the debug level does not apply. */
void papi_begin_quiet(void);
void papi_end_quiet(void);

PAPI_debug_option_t papi_get_debug(void);
void papi_set_debug_handler(PAPI_debug_handler_t handler);

/* Whether the caller is the program's handler of failures, inside another call. */
bool papi_is_reporting_failure(void);
