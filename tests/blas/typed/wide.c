/* The kernels' algorithms at the width of AVX-512, through the compiler's
 * generic vectors, so that any machine can test them. */
#pragma GCC diagnostic ignored "-Wpsabi" /* no wide vector crosses a file */

#define VECTOR_BYTES 64
#include "blas/kernels/generic/vector.inc"

#include <math.h>

enum { PANEL_VECTORS = 2 };
#define BAND_PANELS 2
#define STRIP_ROWS 8

static vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

static vec vec_min(vec bound, vec v)
{
    return vec_if_less(bound, v, bound, v);
}

static vec vec_max(vec bound, vec v)
{
    return vec_if_less(v, bound, bound, v);
}

static vec vec_sqrt(vec v)
{
    for (size_t i = 0; i < LANES; i++)
        v[i] = BY_PRECISION(sqrtf, sqrt)(v[i]);
    return v;
}

__attribute__((noinline)) static vec zip_from(size_t first, vec a, vec b)
{
    vec zipped = a;
    for (size_t i = 0; i < LANES; i++)
        zipped[i] = i % 2 ? b[first + i / 2] : a[first + i / 2];
    return zipped;
}

static vec vec_zip_low(vec a, vec b)
{
    return zip_from(0, a, b);
}

static vec vec_zip_high(vec a, vec b)
{
    return zip_from(LANES / 2, a, b);
}

#include "blas/kernels/generic/lanewise.inc"
#include "blas/kernels/generic/zip.inc"

#if SPREAD_BITS == 32
#include "blas/kernels/generic/integers.inc"

#define FIXED_ROWS 8

static vec_sums vec_add_pairs(bool vnni, vec_sums sums, const int16_t *a, const int16_t *b)
{
    (void)vnni;
    for (size_t i = 0; i < LANES; i++)
        sums[i] = (int32_t)(sums[i] + (int64_t)a[0] * b[2 * i] + (int64_t)a[1] * b[2 * i + 1]);
    return sums;
}
#endif

#define KERNEL_NAME "wide"
#define KERNEL_TABLE TYPED(test_kernels_wide)
#define KERNEL_COMPACT
#include "blas/kernels/generic/table.inc"
