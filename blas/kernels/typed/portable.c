/* The kernel set in plain C: a vector of one lane. It is the reference for the
 * others, and for the meaning of the vocabulary's words. */
#include "blas/kernels/typed/real_impl.h"

#include <math.h>
#include <string.h>

typedef real vec;

enum { LANES = 1, PANEL_VECTORS = 32 / sizeof(real) };

static inline vec vec_set(real x)
{
    return x;
}

static inline vec vec_load(const real *p)
{
    return *p;
}

static inline void vec_store(real *p, vec v)
{
    *p = v;
}

/* Rounded once or twice: no algorithm may depend on which. */
static inline vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

static inline vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return a < b ? then : otherwise;
}

/* In both, a NaN in v comes through. */
static inline vec vec_min(vec bound, vec v)
{
    return bound < v ? bound : v;
}

static inline vec vec_max(vec bound, vec v)
{
    return bound > v ? bound : v;
}

static inline vec vec_abs(vec v)
{
    return BY_PRECISION(fabsf, fabs)(v);
}

static inline vec vec_sqrt(vec v)
{
    return BY_PRECISION(sqrtf, sqrt)(v);
}

/* Shifts the lowest bits of the fraction into the exponent. */
static inline vec vec_to_exponent(vec v)
{
    real_bits bits;
    memcpy(&bits, &v, sizeof bits);
    bits <<= REAL_FRACTION_BITS;
    memcpy(&v, &bits, sizeof v);
    return v;
}

/* Lane j of vector i changes places with lane i of vector j. */
static inline void vec_transpose(const vec square[LANES])
{
    (void)square;
}

#include "blas/kernels/generic/lanewise.inc"

#if SPREAD_BITS == 32
typedef int32_t vec_sums;

/* To the nearest integer, and a tie to the even one. A number out of range gives any integer. */
static inline void vec_store_rounded(int16_t *p, vec v)
{
    float shifted = v + 0x1.8p23F; /* leaves the integer in the lowest bits */
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    *p = (int16_t)bits;
}

/* The lanes of the two in turn. */
static inline void vec_store_pairs(int16_t *p, vec first, vec second)
{
    vec_store_rounded(p, first);
    vec_store_rounded(p + 1, second);
}

/* Every lane adds its own pair of b times the one pair of a, modulo 2^32. `vnni` allows the
 * instructions of that name, in a set that defines HAS_VNNI. */
static inline vec_sums vec_add_pairs(bool vnni, vec_sums sums, const int16_t *a, const int16_t *b)
{
    (void)vnni;
    return (vec_sums)((uint32_t)sums + (uint32_t)(a[0] * b[0]) + (uint32_t)(a[1] * b[1]));
}

static inline vec vec_of_sums(vec_sums sums)
{
    return (vec)sums;
}
#endif

#define KERNEL_NAME "portable"
#define KERNEL_TABLE TYPED(spread_kernels_portable)
#include "blas/kernels/generic/table.inc"
