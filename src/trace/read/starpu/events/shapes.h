/* Tests that tell apart the layouts which share a code and a number of words. */
#pragma once

#include "trace/read/starpu/event.h"

typedef bool shape_test(const struct starpu_rank *rank, const struct event *event);

shape_test has_text_in_place, has_flags_in_place;
shape_test is_by_address_and_thread, is_start_with_thread;
shape_test is_end_by_address, is_details_by_address, is_name_without_thread;
shape_test is_register_without_max_size, has_thread_in_place, is_send_with_numa_nodes;
shape_test has_old_mpi_codes;
