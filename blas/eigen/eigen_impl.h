/* The steps to a symmetric matrix's eigenvectors: reflectors make it tridiagonal, divide and
 * conquer solves that, and the reflectors are applied to the vectors. The leaders share the
 * matrices, and each has its own copy of the vectors of n numbers. Those are doubles whatever the
 * type. */
#ifndef BLAS_EIGEN_EIGEN_IMPL_H
#define BLAS_EIGEN_EIGEN_IMPL_H

#include "blas/eigen/eigen.h"
#include "blas/qr/qr_impl.h"

typedef struct {
    size_t n;
    double *diagonal;
    double *beside; /* entry i joins rows i and i + 1 */
} spread_tridiagonal;

/* Reduces the matrix in the bands to T = Q' A Q, and leaves Q's reflectors there. No element is
 * larger than `largest`, which is near 1. All the leaders call it (tridiagonal.c). */
void spread_tridiagonalize(spread_tridiagonal t, const spread_bands *bands, double largest);

/* ---- The eigenvalues of D + rho z z', where D is diagonal and rho is positive (secular.c) ---- */

typedef struct {
    size_t count;
    double rho;
    const double *poles;   /* D, strictly ascending */
    const double *weights; /* z, without zeros */
} spread_secular;

/* An eigenvalue, as the nearest pole and a step from it. That keeps its distance from each pole
 * accurate, however small. */
typedef struct {
    double pole, step;
} spread_root;

static inline double spread_pole_less_root(double pole, spread_root root)
{
    return (pole - root.pole) - root.step;
}

/* The one just above pole j. */
spread_root spread_secular_root(const spread_secular *s, size_t j);

/* Weight i, up to a common factor, of the problem whose exact eigenvalues are these roots. Vectors
 * made from those are orthogonal (Gu and Eisenstat, SIAM J. Matrix Anal. Appl. 16, 1995). */
double spread_secular_weight(const spread_secular *s, const spread_root *roots, size_t i);

/* ---- Divide and conquer (divide.c, merge.c) ---- */

/* Finds T's eigenvalues, which replace its diagonal in ascending order. Unless it is NULL,
 * `vectors` gets those of the smallest values, or of the largest in descending order, as far as its
 * columns go. All the leaders call it, and it is one-sided towards `vectors`. */
void spread_divide_and_conquer(spread_tridiagonal t, const spread_matrix *like, arch_team *leaders,
                               spread_matrix *vectors, bool descending);

/* The state of that. Each part of T that is solved has its eigenvectors in its square of Q. */
typedef struct {
    spread_tridiagonal t;
    const spread_matrix *like;
    arch_team *leaders;
    double negligible;
    double *tops, *bottoms; /* the first and the last element of each eigenvector of a part */
    spread_axis rows;       /* of Q, which are dealt to the leaders */
    spread_block q;         /* the caller's rows; no data if vectors are not wanted */
} spread_conquest;

/* Joins the solved parts from `first` to `middle` and from there to `end`. */
void spread_merge(const spread_conquest *c, size_t first, size_t middle, size_t end);

/* ---- The whole (eigen.c) ---- */

/* Gives every node all of A's eigenvalues in ascending order, with vectors as above. Collective. */
arch_status spread_diagonalize(double *values, spread_matrix *vectors, bool descending,
                               const spread_matrix *a);

/* Each node stores its own elements. Fails if any of the numbers overflows. */
arch_status spread_store_values(spread_vector *values, const double *numbers);

/* Ends the run if two outputs overlap. Either may be NULL. */
void spread_check_apart(const char *call, const spread_matrix *a, const spread_matrix *b);

#endif
