/* Householder's QR factorisation, and least squares.
 *
 * All are collective and need no barrier around them. The output comes first and may be, or
 * overlap, any input. A call that returns a status fails on every node alike, and the run can go
 * on. Any of them fails with ARCH_ENOMEM if a copy of an operand does not fit. */
#ifndef BLAS_QR_QR_H
#define BLAS_QR_QR_H

#include "blas/matrix/matrix.h"
#include "blas/product/product.h"

ARCH_BEGIN_API

/* For an m x n matrix A and each column of B, finds the column of X that minimises |A X - B|; if
 * m < n, the solution of least norm. B has m rows and X has n. Fails with ARCH_ENUMERIC, and leaves
 * X as it was, if A lacks full rank to working precision or X would hold a NaN or an infinity. */
arch_status spread_least_squares(spread_matrix *x, const spread_matrix *a, const spread_matrix *b);

/* One node's handle on the factors of an m x n matrix A = Q R. Q is m x m and orthogonal, and is
 * kept as reflectors. They take about as much memory as A, and do not need A any more. */
typedef struct spread_qr spread_qr;

/* Factors A, of any shape and rank. Fails with ARCH_ENUMERIC if it holds a NaN or an infinity. */
arch_status spread_qr_factor(spread_qr **qr, const spread_matrix *a);

/* Accepts NULL. The end of the run frees the factors too. */
void spread_qr_destroy(spread_qr *qr);

/* Forms the first min(m, n) rows of R, which are all that are not zero. The diagonal may have
 * either sign. Fails with ARCH_ENUMERIC if R overflows. */
arch_status spread_qr_form_r(spread_matrix *r, const spread_qr *qr);

/* Forms as many of Q's first columns as `q` has: from none to m. */
arch_status spread_qr_form_q(spread_matrix *q, const spread_qr *qr);

/* C = op(Q) B, where both have m rows. */
arch_status spread_qr_apply(spread_matrix *c, spread_op op, const spread_qr *qr,
                            const spread_matrix *b);

ARCH_END_API

#define spread_least_squares(...) (ARCH_HERE, spread_least_squares(__VA_ARGS__))
#define spread_qr_factor(...) (ARCH_HERE, spread_qr_factor(__VA_ARGS__))
#define spread_qr_destroy(...) (ARCH_HERE, spread_qr_destroy(__VA_ARGS__))
#define spread_qr_form_r(...) (ARCH_HERE, spread_qr_form_r(__VA_ARGS__))
#define spread_qr_form_q(...) (ARCH_HERE, spread_qr_form_q(__VA_ARGS__))
#define spread_qr_apply(...) (ARCH_HERE, spread_qr_apply(__VA_ARGS__))

#endif
