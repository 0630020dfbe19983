/* Products within one node. */
#ifndef BLAS_PRODUCT_LOCAL_IMPL_H
#define BLAS_PRODUCT_LOCAL_IMPL_H

#include "blas/matrix/matrix_impl.h"

/* Multiplies blocks of c's type, none of them empty. Does not wait, and uses the worker's
 * scratch. The bits depend on the shapes and the kernels, never on addresses. */
void spread_local_product(const spread_matrix *c, const spread_local_gemm *gemm);

#endif
