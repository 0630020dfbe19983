/* The kernel set for AArch64. */
#define VECTOR_BYTES 16
#include "blas/kernels/generic/vector.inc"

#include <arm_neon.h>

enum { PANEL_VECTORS = 4 }; /* a tile takes 24 of the 32 registers */

#define NEON(name) BY_PRECISION(name##q_f32, name##q_f64)

static inline vec vec_fma(vec a, vec b, vec c)
{
    return NEON(vfma)(c, a, b);
}

static inline vec vec_min(vec bound, vec v)
{
    return NEON(vmin)(bound, v);
}

static inline vec vec_max(vec bound, vec v)
{
    return NEON(vmax)(bound, v);
}

static inline vec vec_sqrt(vec v)
{
    return NEON(vsqrt)(v);
}

static inline vec vec_zip_low(vec a, vec b)
{
    return NEON(vzip1)(a, b);
}

static inline vec vec_zip_high(vec a, vec b)
{
    return NEON(vzip2)(a, b);
}

#include "blas/kernels/generic/lanewise.inc"
#include "blas/kernels/generic/zip.inc"

#if SPREAD_BITS == 32
#include "blas/kernels/generic/integers.inc"

static inline vec_sums vec_add_pairs(bool vnni, vec_sums sums, const int16_t *a, const int16_t *b)
{
    (void)vnni;
    int16x4x2_t terms = vld2_s16(b);
    return vmlal_n_s16(vmlal_n_s16(sums, terms.val[0], a[0]), terms.val[1], a[1]);
}
#endif

#define KERNEL_NAME "neon"
#define KERNEL_TABLE TYPED(spread_kernels_neon)
#include "blas/kernels/generic/table.inc"
