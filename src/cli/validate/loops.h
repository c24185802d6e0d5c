/* Loops whose every instruction is known, in the assembly language of x86-64 and of arm64. */
#pragma once

#include <stdint.h>

/* Returns the data for the next run. */
typedef void *loop_function(uint64_t turns, void *data);

enum loop {
    /* A comparison, a branch not taken and a jump, besides the loop's subtraction and branch */
    LOOP_BRANCHES,
    /* A branch on byte number `turns` of the data */
    LOOP_GUESSES,
    /* Four loads and two stores */
    LOOP_ACCESSES,
    /* The rest have four of one instruction. */
    LOOP_ADD_SINGLE,
    LOOP_ADD_DOUBLE,
    LOOP_ADD_SINGLE_128,
    LOOP_ADD_DOUBLE_128,
    LOOP_ADD_SINGLE_256,
    LOOP_ADD_DOUBLE_256,
    LOOP_ADD_SINGLE_512,
    LOOP_ADD_DOUBLE_512,
    LOOP_MULTIPLY,
    LOOP_DIVIDE,
    LOOP_ROOT,
    LOOP_MULTIPLY_ADD,
    LOOP_COUNT
};

/* NULL if this CPU cannot run it. */
loop_function *loop_find(enum loop loop);
