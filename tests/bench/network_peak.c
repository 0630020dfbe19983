/* Prints the best rate of one core on independent fused multiply-adds of floats, in GFLOP/s, or 0
 * on a processor that this file does not know. */
#include "arch/arch.h"

#include <stdio.h>

enum { CHAINS = 12, ROUNDS = 200000 };

/* The chains are in assembly, so that the compiler can neither fold nor split them. Each version
 * returns the number of lanes in a vector. */
#if defined(__x86_64__)
#define RUN_CHAINS(reg)                                                                     \
    __asm__ volatile("vzeroall\n mov %0, %%ecx\n 1:\n .irp n,0,1,2,3,4,5,6,7,8,9,10,11\n"   \
                     "vfmadd231ps %%" reg "12, %%" reg "12, %%" reg "\\n\n"                 \
                     ".endr\n dec %%ecx\n jnz 1b\n vzeroall" ::"i"(ROUNDS)                  \
                     : "ecx", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", \
                       "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", \
                       "xmm15")

static int run_chains(void)
{
    if (__builtin_cpu_supports("avx512f")) {
        RUN_CHAINS("zmm");
        return 16;
    }
    if (__builtin_cpu_supports("fma")) {
        RUN_CHAINS("ymm");
        return 8;
    }
    return 0;
}
#else
static int run_chains(void)
{
    return 0;
}
#endif

int main(void)
{
    double best = 0, end = arch_time() + 0.1;
    while (arch_time() < end) {
        double start = arch_time();
        int lanes = run_chains();
        double rate = 2e-9 * lanes * CHAINS * ROUNDS / (arch_time() - start);
        best = rate > best ? rate : best;
    }
    printf("%.2f\n", best);
    return 0;
}
