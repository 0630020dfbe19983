/* What the operators cost under a machine model. */
#include "blas/spread.h"
#include "tests/support/test.h"

enum { N = 20 };

static arch_status multiply_in_each_space(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix *a, *c;
    EXPECT_OK(spread_matrix_create(node, ARCH_DOUBLE, N, N, NULL, &a));
    EXPECT_OK(spread_matrix_create(node, ARCH_DOUBLE, N, N, NULL, &c));
    const double flops = 2.0 * N * N * N;

    double start = arch_clock(node);
    spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, a);
    EXPECT_NEAR(arch_clock(node) - start, flops / 10, 1e-3);

    start = arch_clock(node);
    spread_sequential_to_parallel_space(a);
    spread_sequential_to_parallel_space(c);
    EXPECT(arch_clock(node) - start >= 2 * N * N * sizeof(double) * 0.5);

    start = arch_clock(node);
    spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, a);
    EXPECT_NEAR(arch_clock(node) - start, 7 + flops / 1000, 1e-3);
    return ARCH_OK;
}

TEST_ALONE(the_space_of_the_result_picks_the_rate)
{
    arch_model model = {
        .scalar_rate = 10, .vector_rate = 1000, .product_time = 7, .move_time = 0.5};
    test_run((&(arch_options){.rows = 1, .machine = &model}), multiply_in_each_space, NULL);
}

/* Returns the time since the last call, over n cubed. */
static double lap(arch_node *node, double *start, size_t n)
{
    double time = arch_clock(node) - *start;
    *start += time;
    return time / (double)(n * n * n);
}

/* The textbook counts, with room for the squares and triangles that are computed whole. */
static arch_status decompose(arch_node *node, void *arg)
{
    (void)arg;
    const size_t n = 256;
    spread_matrix *a, *c, *values;
    spread_qr *qr;
    EXPECT_OK(spread_matrix_create(node, ARCH_FLOAT, n, n, NULL, &a));
    EXPECT_OK(spread_matrix_create(node, ARCH_FLOAT, n, n, NULL, &c));
    EXPECT_OK(spread_vector_create(node, ARCH_FLOAT, n, &values));
    spread_fill_random(a, 1, -1, 1);
    double start = arch_clock(node);
    spread_syrk(c, 0, NULL, 1, SPREAD_TRANSPOSED, a);
    EXPECT_NEAR(lap(node, &start, n), 1.1, 0.1);
    EXPECT_OK(spread_qr_factor(&qr, a));
    EXPECT_NEAR(lap(node, &start, n), 4.0 / 3 + 0.25, 0.25);
    EXPECT_OK(spread_eigen_symmetric(values, NULL, a));
    EXPECT_NEAR(lap(node, &start, n), 4.0 / 3 + 0.6, 0.6);
    return ARCH_OK;
}

TEST_ALONE(decompositions_are_charged_for_their_arithmetic)
{
    arch_model model = {.scalar_rate = 1, .vector_rate = 1000};
    test_run((&(arch_options){.rows = 1, .machine = &model}), decompose, NULL);
}
