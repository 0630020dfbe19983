/* Linear systems for property tests, and LAPACK's measures of their solutions. */
#ifndef TESTS_BLAS_SYSTEM_H
#define TESTS_BLAS_SYSTEM_H

#include "tests/blas/sample.h"

/* A plain matrix, which lasts as long as the run. */
typedef struct {
    size_t rows, columns;
    double *data;
} dense;

#define AT(a, i, j) ((a).data[(i) * (a).columns + (j)])

dense dense_new(trial *t, size_t rows, size_t columns);
dense dense_transposed(trial *t, dense a);
/* Returns (H A)', where H is the reflection along v. */
dense dense_reflected(trial *t, dense a, dense v);
/* Rounds the elements to the trial's type, in place. */
dense dense_rounded(const trial *t, dense a);

/* These have elements that the trial's type holds exactly. */
dense dense_random(trial *t, size_t rows, size_t columns);
/* Nonsingular: random, ill-conditioned, badly scaled, or mostly zeros and ties. */
dense draw_general(trial *t, size_t n);
/* Symmetric and positive definite, and often ill-conditioned. */
dense draw_definite(trial *t, size_t n);

/* The 1-norm. */
double dense_norm(dense a);
double epsilon_of(const trial *t);
/* In the 1-norm, from an inverse in long double. */
double condition_of(trial *t, dense a);

/* Shrinks the solvers' leaves and shares, mostly, until small matrices have several. */
void draw_grain(trial *t);

void set_elements(spread_matrix *matrix, dense a);
/* A sample with these elements. */
sample *sample_of(trial *t, dense a);
/* A place for a result of input's shape: the input, a new sample, or a view near either operand. */
sample *draw_output(trial *t, sample *input, const sample *other);
/* Gathers a sample, and expects it to stay so. */
dense result_of(trial *t, sample *s);

/* |B - A X| / (|A| |X| epsilon) for each column, and |A - L U| / (n |A| epsilon), in the 1-norm,
 * are below 30, as LAPACK's tests demand. */
void expect_solution(trial *t, dense a, dense x, dense b);
void expect_factors(trial *t, dense a, dense l, dense u);

#endif
