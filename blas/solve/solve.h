/* Dense linear systems: triangular solves, LU with partial pivoting, and Cholesky.
 *
 * All are collective and need no barrier around them. The output comes first and may be, or
 * overlap, any input; a solution that overlaps its system's matrix costs a temporary copy of that.
 * LU and Cholesky work on a temporary copy too, unless their result is block-cyclic.
 * The system's matrix is square. X and B have one shape, with any number of right-hand sides.
 *
 * Each call fails on every node with ARCH_ENUMERIC, and a message that names the column, if a pivot
 * is zero or if the result would hold a NaN or an infinity. The output is then unspecified, and the
 * run can go on. Rounding often leaves a singular matrix with a tiny pivot instead of zero.
 * spread_solve refuses that too; whoever keeps the factors asks them for their condition. */
#ifndef BLAS_SOLVE_SOLVE_H
#define BLAS_SOLVE_SOLVE_H

#include "blas/matrix/matrix.h"
#include "blas/product/product.h"

ARCH_BEGIN_API

/* Solves A X = B, by LU on a temporary copy of A whose rows and columns it scales to like sizes.
 * Also fails with ARCH_ENUMERIC, and the estimated condition number in the message, if no digit of
 * X could be trusted; and with ARCH_ENOMEM. X is left as it was if A is refused. */
arch_status spread_solve(spread_matrix *x, const spread_matrix *a, const spread_matrix *b);

/* Factors A with partial pivoting: row i of L U is row order[i] of A, as in spread_select_rows. LU
 * gets U and, below the diagonal, L without its diagonal of ones. Every node passes its own
 * `order`, with an entry for each row, and gets the same list. Also fails with ARCH_ENOMEM. */
arch_status spread_lu_factor(spread_matrix *lu, size_t *order, const spread_matrix *a);

/* Solves op(A) X = B, given what spread_lu_factor made of A. */
arch_status spread_lu_solve(spread_matrix *x, spread_op op, const spread_matrix *lu,
                            const size_t *order, const spread_matrix *b);

/* Factors a symmetric A as L L'. What A holds above its diagonal is ignored, and L gets zeros
 * there. Also fails with ARCH_ENUMERIC if A is not positive definite, and with ARCH_ENOMEM. */
arch_status spread_cholesky_factor(spread_matrix *l, const spread_matrix *a);

/* Solves L L' X = B. */
arch_status spread_cholesky_solve(spread_matrix *x, const spread_matrix *l, const spread_matrix *b);

/* Estimate A's condition number in the 1-norm from its factors, at the cost of a few solves. A
 * solution loses about log10 of it in digits. The estimate is never too high, and seldom under a
 * third of the truth; it is infinite if A is singular, or its inverse overflows. `norm` is
 * spread_norm(a, SPREAD_NORM_ONE), taken before A is overwritten. Fail only with ARCH_ENOMEM. */
arch_status spread_lu_condition(double *condition, const spread_matrix *lu, double norm);
arch_status spread_cholesky_condition(double *condition, const spread_matrix *l);

typedef enum { SPREAD_LEFT, SPREAD_RIGHT } spread_side;
typedef enum { SPREAD_LOWER, SPREAD_UPPER } spread_triangle;
typedef enum { SPREAD_STORED_DIAGONAL, SPREAD_UNIT_DIAGONAL } spread_diagonal;

/* Solves op(T) X = B (left) or X op(T) = B (right), where T is the given triangle of `t`. The rest
 * of `t` is ignored, and so is its diagonal if that is said to be of ones. */
arch_status spread_triangular_solve(spread_matrix *x, spread_side side, spread_triangle triangle,
                                    spread_diagonal diagonal, spread_op op, const spread_matrix *t,
                                    const spread_matrix *b);

ARCH_END_API

#define spread_solve(...) (ARCH_HERE, spread_solve(__VA_ARGS__))
#define spread_lu_factor(...) (ARCH_HERE, spread_lu_factor(__VA_ARGS__))
#define spread_lu_solve(...) (ARCH_HERE, spread_lu_solve(__VA_ARGS__))
#define spread_cholesky_factor(...) (ARCH_HERE, spread_cholesky_factor(__VA_ARGS__))
#define spread_cholesky_solve(...) (ARCH_HERE, spread_cholesky_solve(__VA_ARGS__))
#define spread_lu_condition(...) (ARCH_HERE, spread_lu_condition(__VA_ARGS__))
#define spread_cholesky_condition(...) (ARCH_HERE, spread_cholesky_condition(__VA_ARGS__))
#define spread_triangular_solve(...) (ARCH_HERE, spread_triangular_solve(__VA_ARGS__))

#endif
