/* The bit kernels for x86-64 with AVX2. They also serve AVX-512. */
#define VECTOR_BYTES 32
#include "blas/kernels/bits/vector.inc"

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,popcnt")))

/* Looks each half of a byte up in a table that fits a register. */
TARGET static inline vec_bytes count_ones(vec_bytes v)
{
    __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    vec_bytes low = v & 15, high = (vec_bytes)((vec_words)v >> 4) & 15;
    return (vec_bytes)_mm256_shuffle_epi8(table, (__m256i)low) +
           (vec_bytes)_mm256_shuffle_epi8(table, (__m256i)high);
}

TARGET static inline vec_words add_bytes(vec_bytes v)
{
    return (vec_words)_mm256_sad_epu8((__m256i)v, _mm256_setzero_si256());
}

TARGET static inline vec_sums widen(const int16_t *counters)
{
    return (vec_sums)_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)counters));
}

TARGET static inline unsigned sign_bits(vec_sums v)
{
    return (unsigned)_mm256_movemask_ps((__m256)v);
}

#define KERNEL_NAME "avx2"
#define KERNEL_TABLE spread_bit_kernels_simd
#include "blas/kernels/bits/table.inc"
#endif
