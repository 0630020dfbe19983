/* The kernel set for x86-64 with AVX-512F. */
#define VECTOR_BYTES 64
#include "blas/kernels/generic/vector.inc"

#include <immintrin.h>

enum { PANEL_VECTORS = 2 };
#define BAND_PANELS 2
#define STRIP_ROWS 8

#define AVX(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)

typedef BY_PRECISION(__mmask16, __mmask8) lane_mask;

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
    return BY_PRECISION(_mm512_cmp_ps_mask(v, vec_set(0), _CMP_NEQ_UQ),
                        _mm512_cmp_pd_mask(v, vec_set(0), _CMP_NEQ_UQ));
}

static inline vec vec_load_part(const real *p, size_t n)
{
    return AVX(maskz_loadu)((lane_mask)((1U << n) - 1), p);
}

static inline void vec_store_part(real *p, size_t n, vec v)
{
    AVX(mask_storeu)(p, (lane_mask)((1U << n) - 1), v);
}

/* Lanes first, first + 1 ... of a and b in turn. */
static inline vec zip_from(real_bits first, vec a, vec b)
{
    vec_bits sources = {0};
#pragma GCC unroll 16
    for (real_bits i = 0; i < LANES; i++)
        sources[i] = first + i / 2 + i % 2 * LANES;
    return AVX(permutex2var)(a, (__m512i)sources, b);
}

static inline vec vec_zip_low(vec a, vec b)
{
    return zip_from(0, a, b);
}

static inline vec vec_zip_high(vec a, vec b)
{
    return zip_from(LANES / 2, a, b);
}

#include "blas/kernels/generic/zip.inc"

#if SPREAD_BITS == 32
#include "blas/kernels/generic/integers.inc"

/* Either way gives the same sums, so the ranks need not agree on this. */
#define HAS_VNNI __builtin_cpu_supports("avx512vnni")
#define FIXED_ROWS 8

/* In assembly, because with the intrinsics GCC 12 copies the sums between registers at each step.
 */
static inline vec_sums vec_add_pairs(bool vnni, vec_sums sums, const int16_t *a, const int16_t *b)
{
    vec_sums x = same_pair(a), y = lane_pairs(b), products;
    if (vnni)
        __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(y));
    else
        __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                : "+v"(sums), "=&v"(products)
                : "v"(x), "v"(y));
    return sums;
}
#endif

#define KERNEL_NAME "avx512"
#define KERNEL_TABLE TYPED(spread_kernels_avx512)
#include "blas/kernels/generic/table.inc"
