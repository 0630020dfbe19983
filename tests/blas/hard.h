/* The kinds of matrix that LAPACK's tests find hard, and its measures of orthogonal factors. */
#ifndef TESTS_BLAS_HARD_H
#define TESTS_BLAS_HARD_H

#include "tests/blas/system.h"

/* Graded, clustered, rank-deficient and so on, with a norm of about 1 unless it is zero. */
dense draw_hard(trial *t, size_t rows, size_t columns, bool symmetric);

/* With singular values that fall geometrically from 1 to 1 / condition. */
dense draw_conditioned(trial *t, size_t rows, size_t columns, double condition);

/* A power of two: 1, or such that a norm of 1 comes near overflow or underflow. */
double draw_scale(trial *t);

/* A sample of scale * A. Where that rounds, A changes to match. */
sample *sample_scaled(trial *t, dense a, double scale);
dense dense_scaled(trial *t, dense a, double scale);

dense dense_product(trial *t, dense a, dense b);
dense dense_columns(trial *t, dense a, size_t count);
dense dense_diagonal(trial *t, dense values);

/* |C - A B| / (size epsilon) is below the threshold, in the 1-norm. The nodes share the work. */
void expect_product(trial *t, const char *what, dense c, dense a, dense b, double size,
                    double threshold);

/* So is |I - Q'Q| / (rows epsilon). */
void expect_orthonormal(trial *t, const char *what, dense q, double threshold);

/* Folds the bits of a sample, or of all the trial's, into a digest. */
void digest_sample(trial *t, sample *s, uint64_t *digest);
void digest_all_samples(trial *t, uint64_t *digest);

/* Asserts that so many numbered trials, each of which folds its results into a digest, give the
 * same one on any workers and ranks, with private memory and under a model. */
void check_same_bits(int cases, void (*fold)(trial *t, uint64_t *digest));

#endif
