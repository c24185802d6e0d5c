/* The CPU's TLBs, which Linux does not list. Only x86 CPUs tell a program about them. */
#pragma once

#include <papi.h>

void tlbs_read(PAPI_mh_info_t *memory);
