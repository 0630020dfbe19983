/* Makes a kernel table, KERNEL_TABLE, from the vocabulary that the including
 * file has defined. */
#ifndef BLAS_KERNELS_TABLE_IMPL_H
#define BLAS_KERNELS_TABLE_IMPL_H

#include "blas/kernels/elements_impl.h"
#include "blas/kernels/gemm_impl.h"
#include "blas/kernels/loss_impl.h"
#include "blas/kernels/online_impl.h"
#include "blas/kernels/pack_impl.h"
#include "blas/kernels/pivot_impl.h"
#include "blas/kernels/product_impl.h"
#include "blas/kernels/sift_impl.h"
#include "blas/kernels/sparse_impl.h"
#include "blas/kernels/substitute_impl.h"
#include "blas/kernels/update_impl.h"

const spread_kernels KERNEL_TABLE = {
    .name = KERNEL_NAME,
    .element_size = sizeof(real),
    .panel = PANEL,
    .tile_rows = TILE_ROWS,
    .activate = activate,
    .derive = derive,
    .exp = exponential,
    .affine = affine,
    .combine = combine,
    .multiply = multiply,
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
    .substitute = substitute,
    .largest = find_largest,
    .divide = divide,
    .learn = learn,
    .compress = compress,
    .gather = gather,
    .scatter = scatter,
    .sift = sift,
};

#endif
