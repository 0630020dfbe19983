/* Eigenvalues and singular values, by the measures of LAPACK's xSYT21 and xBDT01. Small residuals
 * and orthonormal vectors prove the values too. */
#include <float.h>
#include <math.h>

#include "tests/blas/hard.h"

/* LAPACK's is 50 ulp, and an ulp is twice our epsilon. */
static const double threshold = 50;

static void check_eigen(trial *t, dense a)
{
    size_t n = a.rows;
    double scale = draw_scale(t);
    dense stored = dense_rounded(t, dense_scaled(t, a, scale));
    a = dense_scaled(t, stored, 1 / scale);
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++)
            AT(stored, i, j) = NAN;
    sample *input = sample_of(t, stored), *vectors = draw_output(t, input, input);
    sample *alone = sample_vector(t, n), *values = sample_vector(t, n);
    EXPECT_OK(spread_eigen_symmetric(alone->matrix, NULL, input->matrix));
    EXPECT_OK(spread_eigen_symmetric(values->matrix, vectors->matrix, input->matrix));

    dense lambda = result_of(t, values), same = result_of(t, alone), z = result_of(t, vectors);
    for (size_t i = 0; i < n; i++) {
        EXPECT(i == 0 || lambda.data[i - 1] <= lambda.data[i]);
        EXPECT(lambda.data[i] == same.data[i]);
    }
    expect_orthonormal(t, "Z", z, threshold);
    dense d = dense_diagonal(t, dense_scaled(t, lambda, 1 / scale));
    expect_product(t, "Z D Z'", a, dense_product(t, z, d), dense_transposed(t, z),
                   (double)n * dense_norm(a), threshold);
}

PROPERTY(eigenvectors_are_orthonormal_and_leave_small_residuals, 20)
{
    draw_grain(t);
    size_t n = draw_size(t);
    check_eigen(t, draw_hard(t, n, n, true));
}

static arch_status decompose_large(arch_node *node, void *arg)
{
    int number = *(const int *)arg;
    trial t = numbered_trial(node, number);
    size_t n = test_full() ? 300 + 7 * (size_t)number : 150;
    check_eigen(&t, draw_hard(&t, n, n, true));
    return ARCH_OK;
}

TEST_OVER(larger_matrices_leave_small_residuals, test_full() ? 40 : test_sanitized() ? 1 : 4)
{
    test_run_on(3, 1, decompose_large, &_i);
}

/* The matrix min(i, j), counting from 1, is the inverse of a string's with one free end. */
static arch_status compare_with_formula(arch_node *node, void *arg)
{
    (void)arg;
    enum { N = 200 };
    trial t = {node, .type = ARCH_DOUBLE};
    dense a = dense_new(&t, N, N);
    for (size_t i = 0; i < N; i++)
        for (size_t j = 0; j < N; j++)
            AT(a, i, j) = 1 + (double)(i < j ? i : j);
    sample *input = sample_of(&t, a), *values = sample_vector(&t, N),
           *leading = sample_vector(&t, 5);
    EXPECT_OK(spread_eigen_symmetric(values->matrix, NULL, input->matrix));
    EXPECT_OK(spread_svd(leading->matrix, NULL, NULL, input->matrix));
    dense lambda = result_of(&t, values), sigma = result_of(&t, leading);
    for (size_t k = 0; k < N; k++) {
        double want = pow(2 * sin((double)(2 * k + 1) * M_PI / (4 * N + 2)), -2);
        EXPECT_NEAR(lambda.data[N - 1 - k], want, 50 * DBL_EPSILON * lambda.data[N - 1]);
        if (k < 5)
            EXPECT_NEAR(sigma.data[k], want, 50 * DBL_EPSILON * sigma.data[0]);
    }
    return ARCH_OK;
}

TEST(values_match_a_formula)
{
    test_run_on(2, 2, compare_with_formula, NULL);
}

/* The whole decomposition is checked by its residual, and the leading part against the whole. */
static void check_svd(trial *t, size_t m, size_t n)
{
    size_t rank = m < n ? m : n, k = draw(t, rank + 1);
    double scale = draw_scale(t);
    dense a = draw_hard(t, m, n, false);
    sample *input = sample_scaled(t, a, scale), *all = sample_vector(t, rank);
    sample *u = sample_new(t, m, rank), *v = sample_new(t, n, rank);
    double size = (double)(m + n - rank) * dense_norm(a);
    EXPECT_OK(spread_svd(all->matrix, u->matrix, v->matrix, input->matrix));
    dense sigma = result_of(t, all), left = result_of(t, u), right = result_of(t, v);
    for (size_t i = 0; i < rank; i++)
        EXPECT(sigma.data[i] >= (i + 1 < rank ? sigma.data[i + 1] : 0));
    expect_orthonormal(t, "U", left, threshold);
    expect_orthonormal(t, "V", right, threshold);
    dense d = dense_diagonal(t, dense_scaled(t, sigma, 1 / scale));
    expect_product(t, "U S V'", a, dense_product(t, left, d), dense_transposed(t, right), size,
                   threshold);

    bool wants_u = draw(t, 2);
    sample *some = sample_vector(t, k), *vectors = sample_near(t, input, wants_u ? m : n, k);
    EXPECT_OK(spread_svd(some->matrix, wants_u ? vectors->matrix : NULL,
                         wants_u ? NULL : vectors->matrix, input->matrix));
    dense leading = result_of(t, some), got = result_of(t, vectors);
    for (size_t i = 0; i < k; i++)
        EXPECT(leading.data[i] == sigma.data[i]);
    expect_orthonormal(t, "the leading vectors", got, threshold);
    dense image = dense_product(t, dense_columns(t, wants_u ? right : left, k),
                                dense_diagonal(t, dense_scaled(t, leading, 1 / scale)));
    expect_product(t, "A times those", image, wants_u ? dense_transposed(t, a) : a, got,
                   (double)(m + n - rank) * fmax(dense_norm(a), dense_norm(dense_transposed(t, a))),
                   threshold);
}

PROPERTY(singular_vectors_are_orthonormal_and_leave_small_residuals, 12)
{
    draw_grain(t);
    size_t m = draw_size(t), n = draw_size(t);
    check_svd(t, n <= 5 ? 5 * m : m, n);
}

static arch_status refuse(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix *a = new_matrix(node, ARCH_FLOAT, 5, 5, (spread_options){0});
    spread_matrix *values = new_matrix(node, ARCH_FLOAT, 5, 1, (spread_options){0});
    spread_fill(a, FLT_MAX / 4);
    EXPECT_STATUS(spread_eigen_symmetric(values, NULL, a), ARCH_ENUMERIC, "overflows");
    EXPECT_STATUS(spread_svd(values, NULL, NULL, a), ARCH_ENUMERIC, "overflows");
    for (int i = 0; i < 2; i++) {
        if (arch_node_id(node) == spread_matrix_owner(a, 3, 1))
            spread_matrix_put(a, 3, 1, i ? NAN : INFINITY);
        EXPECT_STATUS(spread_eigen_symmetric(values, a, a), ARCH_ENUMERIC, "a NaN or an infinity");
        EXPECT_STATUS(spread_svd(values, NULL, NULL, a), ARCH_ENUMERIC, "a NaN or an infinity");
    }
    return ARCH_OK;
}

TEST(numbers_that_are_not_finite_are_refused)
{
    test_run_on(2, 2, refuse, NULL);
}

static void digest_results(trial *t, uint64_t *digest)
{
    size_t n = 170; /* enough for the leaders to share the roots */
    sample *a = sample_of(t, dense_random(t, n, n)), *values = sample_vector(t, n);
    sample *tall = sample_of(t, dense_random(t, 60, 20)), *leading = sample_vector(t, 4);
    sample *u = sample_new(t, 60, 4), *v = sample_new(t, 20, 4);
    EXPECT_OK(spread_eigen_symmetric(values->matrix, a->matrix, a->matrix));
    EXPECT_OK(spread_svd(leading->matrix, u->matrix, v->matrix, tall->matrix));
    digest_all_samples(t, digest);
}

TEST(results_have_the_same_bits_however_they_are_run)
{
    check_same_bits(2, digest_results);
}
