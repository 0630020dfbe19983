/* The element type of a file that is compiled once for each precision. */
#ifndef BLAS_KERNELS_TYPED_REAL_IMPL_H
#define BLAS_KERNELS_TYPED_REAL_IMPL_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

/* TYPED(spread_scale) is spread_scale_32 or spread_scale_64, and
 * BY_PRECISION(sqrtf, sqrt) is the one of the two that suits `real`. */
#if SPREAD_BITS == 32
typedef float real;
#define TYPED(name) name##_32
#define BY_PRECISION(for_float, for_double) for_float
#elif SPREAD_BITS == 64
typedef double real;
#define TYPED(name) name##_64
#define BY_PRECISION(for_float, for_double) for_double
#else
#error "SPREAD_BITS must be 32 or 64"
#endif

/* An unsigned integer as wide as a real. */
typedef BY_PRECISION(uint32_t, uint64_t) real_bits;

#define REAL_FRACTION_BITS (BY_PRECISION(FLT_MANT_DIG, DBL_MANT_DIG) - 1)

#endif
