#include "blas/kernels/bits_impl.h"

#include <string.h>

extern const spread_bit_kernels spread_bit_kernels_portable, spread_bit_kernels_simd;

/* Each architecture has one SIMD table, which every SIMD set of it can run. */
const spread_bit_kernels *spread_bit_kernels_of(const spread_kernels *set)
{
    if (strcmp(set->name, "portable") == 0)
        return &spread_bit_kernels_portable;
#if defined(__x86_64__) || defined(__aarch64__)
    return &spread_bit_kernels_simd;
#else
    return &spread_bit_kernels_portable;
#endif
}
