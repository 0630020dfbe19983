/* The kernels for bands, in every set. kernel_products.c checks the values of band_gemm. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/blas/kernel_support.h"

static void *element_at(const kernel_array *array, size_t index)
{
    return (char *)array->data + index * array->kernels->element_size;
}

TEST_ALONE_OVER(a_band_product_has_the_same_bits_in_pieces, kernel_table_count())
{
    enum { M = 23, N = 75, K = 270 };
    const spread_kernels *kernels = kernel_table(_i);
    void *scratch = malloc(SPREAD_GEMM_SCRATCH);
    test_random random = {1};
    kernel_array a = kernel_array_random(kernels, (size_t)M * K, -1, 1, &random);
    kernel_array b = kernel_array_random(kernels, (size_t)K * N, -1, 1, &random);
    kernel_array whole = kernel_array_random(kernels, (size_t)M * N, -1, 1, &random);
    kernel_array pieces = kernel_array_copy(&whole, &random);
    spread_local_gemm job = {false,  false,  M,          N, K, -0.7,         1,
                             a.data, b.data, whole.data, K, N, .c_stride = N};
    kernels->band_gemm(&job, scratch);
    for (size_t i = 0; i < M; i += job.m) {
        job.m = 1 + test_random_below(&random, M - i);
        for (size_t j = 0; j < N; j += job.n) {
            job.n = 1 + test_random_below(&random, N - j);
            job.a = element_at(&a, i * K);
            job.b = element_at(&b, j);
            job.c = element_at(&pieces, i * N + j);
            kernels->band_gemm(&job, scratch);
        }
    }
    ck_assert_mem_eq(whole.data, pieces.data, whole.count * kernels->element_size);
    kernel_array *all[] = {&a, &b, &whole, &pieces};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
    free(scratch);
}

static void check_matvec(const spread_kernels *kernels, size_t m, size_t n, bool right, bool left,
                         test_random *random)
{
    kernel_array a = kernel_array_random(kernels, m * (n + 1), -1, 1, random);
    kernel_array x = kernel_array_random(kernels, n, -1, 1, random);
    kernel_array u = kernel_array_random(kernels, m, -1, 1, random);
    kernel_array ax = kernel_array_copy(&u, random), ua = kernel_array_copy(&x, random);
    kernels->matvec(&(spread_matvec){m, n, a.data, n + 1, right ? x.data : NULL,
                                     left ? u.data : NULL, ax.data, ua.data});
    double tolerance = 4 * (double)(m + n) * kernel_epsilon(kernels);
    for (size_t i = 0; i < m; i++) {
        double sum = right ? 0 : kernel_get(&u, i);
        for (size_t j = 0; j < n && right; j++)
            sum += kernel_get(&a, i * (n + 1) + j) * kernel_get(&x, j);
        ASSERT_CLOSE(kernels, kernel_get(&ax, i), sum, tolerance);
    }
    for (size_t j = 0; j < n; j++) {
        double sum = kernel_get(&x, j);
        for (size_t i = 0; i < m && left; i++)
            sum += kernel_get(&u, i) * kernel_get(&a, i * (n + 1) + j);
        ASSERT_CLOSE(kernels, kernel_get(&ua, j), sum, tolerance);
    }
    kernel_array *all[] = {&a, &x, &u, &ax, &ua};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
}

TEST_ALONE_OVER(matvec_matches_plain_loops, kernel_table_count())
{
    test_random random = {1};
    for (size_t i = 0; i < 40; i++)
        check_matvec(kernel_table(_i), i, test_random_below(&random, 70), i % 3 != 0, i % 3 != 1,
                     &random);
}

/* Applying the reflectors to R, from the last to the first, must give A. */
static void check_householder(const spread_kernels *kernels, size_t m, size_t n,
                              test_random *random)
{
    kernel_array a = kernel_array_random(kernels, m * (n + 1), -1, 1, random);
    kernel_array v = kernel_array_copy(&a, random);
    kernel_array r = kernel_array_random(kernels, n * n, 9, 9, random);
    kernel_array t = kernel_array_copy(&r, random);
    kernel_array scratch = kernel_array_random(kernels, m * kernels->panel, 9, 9, random);
    double *column = calloc(m, sizeof *column), tolerance = 8 * (double)m * kernel_epsilon(kernels);
    ck_assert_ptr_nonnull(column);
    kernels->householder(&(spread_householder){m, n, v.data, r.data, t.data, n + 1, n},
                         scratch.data);
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i < m; i++)
            column[i] = i < n ? kernel_get(&r, i * n + j) : 0;
        for (size_t k = n; k-- > 0;) {
            double along = 0, overlap = 0;
            for (size_t i = 0; i < m; i++) {
                along += kernel_get(&v, i * (n + 1) + k) * column[i];
                overlap += kernel_get(&v, i * (n + 1) + k) * kernel_get(&v, i * (n + 1) + j);
            }
            for (size_t i = 0; i < m; i++)
                column[i] -= kernel_get(&t, k * n + k) * along * kernel_get(&v, i * (n + 1) + k);
            if (k != j)
                ASSERT_CLOSE(kernels, kernel_get(&t, k * n + j), k < j ? overlap : 0, tolerance);
        }
        for (size_t i = 0; i < m; i++)
            ASSERT_CLOSE(kernels, column[i], kernel_get(&a, i * (n + 1) + j), tolerance);
    }
    kernel_array *all[] = {&a, &v, &r, &t, &scratch};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
    free(column);
}

TEST_ALONE_OVER(householder_factors_a_strip, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    test_random random = {1};
    for (size_t n = kernels->panel; n > 0; n /= 3) {
        check_householder(kernels, n, n, &random);
        check_householder(kernels, n + 70, n, &random);
    }
}

TEST_ALONE_OVER(raising_keeps_the_larger_magnitudes, kernel_table_count())
{
    enum { N = 37 };
    const spread_kernels *kernels = kernel_table(_i);
    test_random random = {1};
    kernel_array x = kernel_array_random(kernels, N, -1, 1, &random);
    kernel_array old = kernel_array_random(kernels, N, 0, 1, &random);
    kernel_array y = kernel_array_copy(&old, &random);
    kernel_set(&x, 5, NAN);
    kernels->raise(N, x.data, y.data);
    for (size_t i = 0; i < N; i++)
        ASSERT_CLOSE(kernels, kernel_get(&y, i), fmax(kernel_get(&old, i), fabs(kernel_get(&x, i))),
                     0);
    kernel_array_free(&y);
    kernel_array_free(&old);
    kernel_array_free(&x);
}
