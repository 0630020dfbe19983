/* Eigenvalues of symmetric matrices, and singular values of any.
 *
 * Both are collective and need no barrier around them. The outputs come first. They may be, or
 * overlap, A, but not each other. A call fails on every node with ARCH_ENUMERIC if A holds a NaN or
 * an infinity or if a value overflows, or with ARCH_ENOMEM if a copy does not fit. The outputs are
 * then unspecified, and the run can go on. A vector's sign is arbitrary. */
#ifndef BLAS_EIGEN_EIGEN_H
#define BLAS_EIGEN_EIGEN_H

#include "blas/matrix/matrix.h"

ARCH_BEGIN_API

/* Finds all eigenvalues of a symmetric A, in ascending order, from its lower triangle. Unless
 * `vectors` is NULL, it has A's shape and gets orthonormal eigenvectors as its columns. */
arch_status spread_eigen_symmetric(spread_vector *values, spread_matrix *vectors,
                                   const spread_matrix *a);

/* Finds the k largest singular values of an m x n matrix, in descending order, where k is the size
 * of `values` and at most min(m, n). U is m x k and V is n x k, and either may be NULL. They get
 * orthonormal columns, such that A V = U diag(values). */
arch_status spread_svd(spread_vector *values, spread_matrix *u, spread_matrix *v,
                       const spread_matrix *a);

ARCH_END_API

#define spread_eigen_symmetric(...) (ARCH_HERE, spread_eigen_symmetric(__VA_ARGS__))
#define spread_svd(...) (ARCH_HERE, spread_svd(__VA_ARGS__))

#endif
