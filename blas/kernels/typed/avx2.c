/* The kernel set for x86-64 with AVX2 and FMA. */
#define VECTOR_BYTES 32
#include "blas/kernels/generic/vector.inc"

#include <immintrin.h>

enum { PANEL_VECTORS = 2 };

#define AVX(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)

static inline vec vec_fma(vec a, vec b, vec c)
{
    return AVX(fmadd)(a, b, c);
}

static inline vec vec_min(vec bound, vec v)
{
    return AVX(min)(bound, v);
}

static inline vec vec_max(vec bound, vec v)
{
    return AVX(max)(bound, v);
}

static inline vec vec_sqrt(vec v)
{
    return AVX(sqrt)(v);
}

static inline unsigned vec_nonzero(vec v)
{
    return (unsigned)AVX(movemask)((vec)(v != vec_set(0)));
}

static inline __m256i first_lanes(size_t n)
{
    int words = (int)(n * sizeof(real) / sizeof(int));
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

static inline vec vec_load_part(const real *p, size_t n)
{
    return AVX(maskload)(p, first_lanes(n));
}

static inline void vec_store_part(real *p, size_t n, vec v)
{
    AVX(maskstore)(p, first_lanes(n), v);
}

/* Interleaving stays inside each half of a register, so this transposes the
 * four quarters in place and then exchanges two of them. */
static inline void vec_transpose(vec square[LANES])
{
    enum { HALF = LANES / 2 };
    vec next[LANES];
#pragma GCC unroll 2
    for (size_t round = 1; round < HALF; round *= 2) {
#pragma GCC unroll 4
        for (size_t i = 0; i < HALF; i++) {
            const vec *pair = &square[i < HALF / 2 ? i : i + HALF / 2];
            next[2 * i] = AVX(unpacklo)(pair[0], pair[HALF / 2]);
            next[2 * i + 1] = AVX(unpackhi)(pair[0], pair[HALF / 2]);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++)
            square[i] = next[i];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < HALF; i++) {
        square[i] = (vec)_mm256_permute2f128_ps((__m256)next[i], (__m256)next[i + HALF], 0x20);
        square[i + HALF] =
            (vec)_mm256_permute2f128_ps((__m256)next[i], (__m256)next[i + HALF], 0x31);
    }
}

#if SPREAD_BITS == 32
#include "blas/kernels/generic/integers.inc"

/* In assembly, because with the intrinsics GCC 12 copies the sums between registers at each step.
 */
static inline vec_sums vec_add_pairs(bool vnni, vec_sums sums, const int16_t *a, const int16_t *b)
{
    (void)vnni;
    vec_sums products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sums), "=&x"(products)
            : "x"(same_pair(a)), "x"(lane_pairs(b)));
    return sums;
}
#endif

#define KERNEL_NAME "avx2"
#define KERNEL_TABLE TYPED(spread_kernels_avx2)
#include "blas/kernels/generic/table.inc"
