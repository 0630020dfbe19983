/* Products.
 *
 * All are collective and need no barrier around them. Their arguments read as their formulas do.
 * With u = 0, D is not read and may be NULL. The output may be D; it may also overlap a factor,
 * which costs a temporary copy of that factor. Otherwise workspace is a few panels of fixed size.
 */
#ifndef BLAS_PRODUCT_PRODUCT_H
#define BLAS_PRODUCT_PRODUCT_H

#include "blas/matrix/matrix.h"

ARCH_BEGIN_API

typedef enum { SPREAD_PLAIN, SPREAD_TRANSPOSED } spread_op;

/* C = u D + v op(A) op(B). */
void spread_gemm(spread_matrix *c, double u, const spread_matrix *d, double v, spread_op op_a,
                 const spread_matrix *a, spread_op op_b, const spread_matrix *b);

/* C = u D + v op(A) op(A)', at half the arithmetic. What D holds above its diagonal is ignored, and
 * C gets both triangles. With SPREAD_TRANSPOSED the product is A' A. */
void spread_syrk(spread_matrix *c, double u, const spread_matrix *d, double v, spread_op op,
                 const spread_matrix *a);

/* y = u d + v op(A) x. With SPREAD_TRANSPOSED, this is the vector-matrix product x A. */
void spread_gemv(spread_vector *y, double u, const spread_vector *d, double v, spread_op op_a,
                 const spread_matrix *a, const spread_vector *x);

/* C = u D + v x y', the outer product. */
void spread_outer(spread_matrix *c, double u, const spread_matrix *d, double v,
                  const spread_vector *x, const spread_vector *y);

ARCH_END_API

#define spread_gemm(...) (ARCH_HERE, spread_gemm(__VA_ARGS__))
#define spread_syrk(...) (ARCH_HERE, spread_syrk(__VA_ARGS__))
#define spread_gemv(...) (ARCH_HERE, spread_gemv(__VA_ARGS__))
#define spread_outer(...) (ARCH_HERE, spread_outer(__VA_ARGS__))

#endif
