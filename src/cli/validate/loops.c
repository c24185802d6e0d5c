#include "cli/validate/loops.h"

#include <stdbool.h>
#include <stddef.h>

#define FOUR(instruction) instruction "\n" instruction "\n" instruction "\n" instruction

#if defined(__x86_64__)

#define LOOP(name, body, end)                                                                      \
    static void *name(uint64_t turns, void *data)                                                  \
    {                                                                                              \
        __asm__ volatile("pxor %%xmm0, %%xmm0\n"                                                   \
                         "1: " body "\n dec %0\n jnz 1b\n" end                                     \
                         : "+r"(turns)                                                             \
                         : "r"(data)                                                               \
                         : "rax", "xmm0", "cc", "memory");                                         \
        return data;                                                                               \
    }

LOOP(branches, "test %0, %0\n jz 2f\n jmp 2f\n nop\n 2:", "")
LOOP(guesses, "cmpb $0, (%1, %0)\n je 2f\n nop\n 2:", "")
LOOP(accesses, FOUR("mov (%1), %%rax") "\n mov %0, 128(%1)\n mov %0, 256(%1)", "")
LOOP(add_single, FOUR("addss %%xmm0, %%xmm0"), "")
LOOP(add_double, FOUR("addsd %%xmm0, %%xmm0"), "")
LOOP(add_single_128, FOUR("addps %%xmm0, %%xmm0"), "")
LOOP(add_double_128, FOUR("addpd %%xmm0, %%xmm0"), "")
LOOP(add_single_256, FOUR("vaddps %%ymm0, %%ymm0, %%ymm0"), "vzeroupper")
LOOP(add_double_256, FOUR("vaddpd %%ymm0, %%ymm0, %%ymm0"), "vzeroupper")
LOOP(add_single_512, FOUR("vaddps %%zmm0, %%zmm0, %%zmm0"), "vzeroupper")
LOOP(add_double_512, FOUR("vaddpd %%zmm0, %%zmm0, %%zmm0"), "vzeroupper")
LOOP(multiply, FOUR("mulsd %%xmm0, %%xmm0"), "")
LOOP(divide, FOUR("divsd %%xmm0, %%xmm0"), "")
LOOP(root, FOUR("sqrtsd %%xmm0, %%xmm0"), "")
LOOP(multiply_add, FOUR("vfmadd231sd %%xmm0, %%xmm0, %%xmm0"), "")

static loop_function *find_extension(enum loop loop)
{
    bool has_256 = __builtin_cpu_supports("avx");
    bool has_512 = __builtin_cpu_supports("avx512f");
    loop_function *const loops[LOOP_COUNT] = {
        [LOOP_ADD_SINGLE_256] = has_256 ? add_single_256 : NULL,
        [LOOP_ADD_DOUBLE_256] = has_256 ? add_double_256 : NULL,
        [LOOP_ADD_SINGLE_512] = has_512 ? add_single_512 : NULL,
        [LOOP_ADD_DOUBLE_512] = has_512 ? add_double_512 : NULL,
        [LOOP_MULTIPLY_ADD] = __builtin_cpu_supports("fma") ? multiply_add : NULL,
    };

    return loops[loop];
}

#elif defined(__aarch64__)

#define LOOP(name, body)                                                                           \
    static void *name(uint64_t turns, void *data)                                                  \
    {                                                                                              \
        __asm__ volatile("movi v0.2d, #0\n"                                                        \
                         "1: " body "\n subs %0, %0, #1\n b.ne 1b"                                 \
                         : "+r"(turns)                                                             \
                         : "r"(data)                                                               \
                         : "x9", "v0", "cc", "memory");                                            \
        return data;                                                                               \
    }

LOOP(branches, "cmp %0, #0\n b.eq 2f\n b 2f\n nop\n 2:")
LOOP(guesses, "ldrb w9, [%1, %0]\n cbz w9, 2f\n nop\n 2:")
LOOP(accesses, FOUR("ldr x9, [%1]") "\n str %0, [%1, #128]\n str %0, [%1, #256]")
LOOP(add_single, FOUR("fadd s0, s0, s0"))
LOOP(add_double, FOUR("fadd d0, d0, d0"))
LOOP(add_single_128, FOUR("fadd v0.4s, v0.4s, v0.4s"))
LOOP(add_double_128, FOUR("fadd v0.2d, v0.2d, v0.2d"))
LOOP(multiply, FOUR("fmul d0, d0, d0"))
LOOP(divide, FOUR("fdiv d0, d0, d0"))
LOOP(root, FOUR("fsqrt d0, d0"))
LOOP(multiply_add, FOUR("fmadd d0, d0, d0, d0"))

static loop_function *find_extension(enum loop loop)
{
    return loop == LOOP_MULTIPLY_ADD ? multiply_add : NULL;
}

#endif

loop_function *loop_find(enum loop loop)
{
#ifdef LOOP
    static loop_function *const common[LOOP_COUNT] = {
        [LOOP_BRANCHES] = branches,
        [LOOP_GUESSES] = guesses,
        [LOOP_ACCESSES] = accesses,
        [LOOP_ADD_SINGLE] = add_single,
        [LOOP_ADD_DOUBLE] = add_double,
        [LOOP_ADD_SINGLE_128] = add_single_128,
        [LOOP_ADD_DOUBLE_128] = add_double_128,
        [LOOP_MULTIPLY] = multiply,
        [LOOP_DIVIDE] = divide,
        [LOOP_ROOT] = root,
    };

    return common[loop] ? common[loop] : find_extension(loop);
#else
    (void)loop;
    return NULL;
#endif
}
