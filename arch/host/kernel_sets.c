/* Which sets of SIMD kernels this CPU runs. The kernels are the BLAS's; the runtime knows their
 * names so that the ranks of a run can agree on one set. */
#include "arch/host/host_impl.h"

const char *const arch_kernel_sets[ARCH_KERNEL_SETS] = {"avx512", "avx2", "neon", "portable"};

/* Each test asks for all that .make/config.mk lets the compiler use in that set. The compiler's
 * test also asks whether the system saves the wide registers. */
bool arch_kernel_runs(const char *name)
{
    if (!name)
        return false;
#if defined(__x86_64__)
    __builtin_cpu_init(); /* in case a constructor is asking */
    if (strcmp(name, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(name, "avx512") == 0)
        return arch_kernel_runs("avx2") && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (strcmp(name, "neon") == 0)
        return true;
#endif
    return strcmp(name, "portable") == 0;
}
