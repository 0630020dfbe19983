/* Chooses a kernel table. This file is compiled without any SIMD flags. */
#include "blas/kernels/kernels_impl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const spread_kernels *for_float, *for_double;
} kernel_set;

extern const spread_kernels spread_kernels_portable_32, spread_kernels_portable_64;

#if defined(__x86_64__)
extern const spread_kernels spread_kernels_avx2_32, spread_kernels_avx2_64;
extern const spread_kernels spread_kernels_avx512_32, spread_kernels_avx512_64;
#elif defined(__aarch64__)
extern const spread_kernels spread_kernels_neon_32, spread_kernels_neon_64;
#endif

/* Best first. */
static const kernel_set sets[] = {
#if defined(__x86_64__)
    {&spread_kernels_avx512_32, &spread_kernels_avx512_64},
    {&spread_kernels_avx2_32, &spread_kernels_avx2_64},
#elif defined(__aarch64__)
    {&spread_kernels_neon_32, &spread_kernels_neon_64},
#endif
    {&spread_kernels_portable_32, &spread_kernels_portable_64},
};

const spread_kernels *spread_kernels_at(size_t index, size_t element_size)
{
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        if (!arch_kernel_runs(sets[i].for_float->name))
            continue;
        if (index-- == 0)
            return element_size == sizeof(float) ? sets[i].for_float : sets[i].for_double;
    }
    return NULL;
}

arch_status spread_kernels_find(const char *name, size_t element_size,
                                const spread_kernels **kernels)
{
    const char *origin = "the kernel";
    if (!name || !*name) {
        origin = "ARCH_KERNEL";
        name = getenv(origin);
    }
    bool automatic = !name || !*name || strcmp(name, "auto") == 0;
    char choices[64] = "auto";
    for (size_t i = 0; (*kernels = spread_kernels_at(i, element_size)) != NULL; i++) {
        if (automatic || strcmp(name, (*kernels)->name) == 0)
            return ARCH_OK;
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, ", %s", (*kernels)->name);
    }
    return ARCH_FAIL(ARCH_EINVAL, "%s is \"%s\", but this machine runs only: %s", origin, name,
                     choices);
}
