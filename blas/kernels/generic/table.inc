/* Makes a kernel table, KERNEL_TABLE, from the vocabulary that the including
 * file has defined. */
#include "blas/kernels/kernels_impl.h"

#include <math.h>
#include <string.h>

/* Each uses only those before it. */
/* clang-format off */
#include "blas/kernels/generic/idioms.inc"
#include "blas/kernels/generic/units.inc"
#include "blas/kernels/generic/elements.inc"
#include "blas/kernels/generic/loss.inc"
#include "blas/kernels/generic/update.inc"
#include "blas/kernels/generic/pack.inc"
#include "blas/kernels/generic/product.inc"
#include "blas/kernels/generic/gemm.inc"
#include "blas/kernels/generic/band_gemm.inc"
#include "blas/kernels/generic/matvec.inc"
#include "blas/kernels/generic/householder.inc"
#include "blas/kernels/generic/substitute.inc"
#include "blas/kernels/generic/pivot.inc"
#include "blas/kernels/generic/online.inc"
#include "blas/kernels/generic/skipping_zeros.inc"
#include "blas/kernels/generic/sparse.inc"
#if SPREAD_BITS == 32
#include "blas/kernels/generic/quantise.inc"
#include "blas/kernels/generic/fixed_product.inc"
#endif
/* clang-format on */

const spread_kernels KERNEL_TABLE = {
    .name = KERNEL_NAME,
    .type = BY_PRECISION(ARCH_FLOAT, ARCH_DOUBLE),
    .element_size = sizeof(real),
    .panel = PANEL,
    .tile_rows = STRIP_ROWS,
    .activate = activate,
    .derive = derive,
    .exp = exponential,
    .affine = affine,
    .combine = combine,
    .multiply = multiply,
    .ramps = ramps,
    .drop = drop,
    .update = update,
    .dot = dot,
    .sum = sum,
    .squared_error = squared_error,
    .cross_entropy = cross_entropy,
    .transpose = transpose,
    .pack = pack,
    .unpack = unpack,
    .product = product,
    .gemm = gemm,
    .band_gemm = band_gemm,
    .matvec = matvec,
    .householder = householder,
    .raise = raise_to_magnitudes,
    .substitute = substitute,
    .largest = find_largest,
    .divide = divide,
    .learn = learn,
    .compress = compress,
    .gather = gather,
    .scatter = scatter,
    .product_skipping_zeros = product_skipping_zeros,
#if SPREAD_BITS == 32
    .quantise = quantise,
    .fixed_product = fixed_product,
#endif
};
