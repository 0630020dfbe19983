/* The bit kernels for AArch64. */
#define VECTOR_BYTES 16
#include "blas/kernels/bits/vector.inc"

#if defined(__aarch64__)
#include <arm_neon.h>

#define TARGET

static inline vec_bytes count_ones(vec_bytes v)
{
    return (vec_bytes)vcntq_u8((uint8x16_t)v);
}

static inline vec_words add_bytes(vec_bytes v)
{
    return (vec_words){vaddlvq_u8((uint8x16_t)v)};
}

static inline vec_sums widen(const int16_t *counters)
{
    return (vec_sums)vmovl_s16(vld1_s16(counters));
}

static inline unsigned sign_bits(vec_sums v)
{
    return (unsigned)vaddvq_s32((int32x4_t)((v < 0) & (vec_sums){1, 2, 4, 8}));
}

#define KERNEL_NAME "neon"
#define KERNEL_TABLE spread_bit_kernels_simd
#include "blas/kernels/bits/table.inc"
#endif
