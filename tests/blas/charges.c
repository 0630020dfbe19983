/* What the operators cost under a machine model. */
#include <stdio.h>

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

/* On a 2x2 grid, with blocks of 4 x 4 floats, on machines that charge a second for one thing. */
enum { SIDE = 8, BLOCK = 16 };

static spread_matrix *parallel_matrix(arch_node *node, size_t rows, size_t columns)
{
    spread_matrix *a;
    EXPECT_OK(spread_matrix_create(node, ARCH_FLOAT, rows, columns, NULL, &a));
    spread_sequential_to_parallel_space(a);
    return a;
}

static double clock_of_all(arch_node *node)
{
    arch_barrier(arch_world(node));
    return arch_clock(node);
}

#define EXPECT_SECONDS(node, call, seconds)                      \
    do {                                                         \
        double start_ = clock_of_all(node);                      \
        call;                                                    \
        EXPECT_NEAR(clock_of_all(node) - start_, seconds, 1e-3); \
    } while (0)

static arch_status count_moves(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix *a = parallel_matrix(node, SIDE, SIDE), *c = parallel_matrix(node, SIDE, SIDE);
    spread_matrix *x = parallel_matrix(node, SIDE, 1), *y = parallel_matrix(node, 1, SIDE);
    EXPECT_SECONDS(node, spread_add(c, 1, a, 2, c), 0);
    EXPECT_SECONDS(node, spread_tanh(c, a), 2 * BLOCK);
    /* Each node reads one block of each factor from a neighbour. */
    EXPECT_SECONDS(node, spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, a), 4 * BLOCK);
    /* The last node reads half of each vector, and its block goes to the scalar processor. */
    EXPECT_SECONDS(node, spread_outer(c, 0, NULL, 1, x, y), 2 * SIDE + 2 * BLOCK);
    EXPECT_SECONDS(node, spread_parallel_to_sequential_space(a), BLOCK);
    EXPECT_SECONDS(node, spread_tanh(a, a), 0);
    return ARCH_OK;
}

TEST_ALONE(elements_leave_parallel_space_for_the_network_and_the_scalar_processor)
{
    arch_model model = {.move_time = 1.0 / sizeof(float), .products = ARCH_PRODUCTS_BLOCKS};
    test_run((&(arch_options){.rows = 2, .columns = 2, .machine = &model}), count_moves, NULL);
}

static arch_status count_bytes(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix *a, *b, *c;
    spread_matrix **all[] = {&a, &b, &c};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        EXPECT_OK(spread_matrix_create(node, ARCH_DOUBLE, N, N, NULL, all[i]));
    const double bytes = N * N * sizeof(double);
    EXPECT_SECONDS(node, spread_fill(a, 1), bytes);
    EXPECT_SECONDS(node, spread_add(c, 1, a, 1, b), 3 * bytes);
    EXPECT_SECONDS(node, spread_add(c, 1, c, 1, b), 2 * bytes);
    EXPECT_SECONDS(node, spread_dot(a, b), 2 * bytes);
    EXPECT_SECONDS(node, spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, b), 3 * bytes);
    return ARCH_OK;
}

TEST_ALONE(operators_charge_the_bytes_of_their_operands)
{
    /* A flop in sequential space would show, if memory were split. */
    arch_model model = {
        .memory = ARCH_MEMORY_UNIFIED, .memory_rate = 1, .scalar_rate = 1, .vector_rate = 1e12};
    test_run((&(arch_options){.rows = 1, .machine = &model}), count_bytes, NULL);
}

typedef struct {
    bool hollow;
    spread_options options;
    double seconds;
} course;

static arch_status use_every_operator(arch_node *node, void *arg)
{
    enum { M = 150, K = 70 };
    course *self = arg;
    EXPECT_EQ(spread_skip_arithmetic(node, self->hollow), self->hollow);
    spread_matrix *a, *t, *c = parallel_matrix(node, M, M), *b = parallel_matrix(node, M, K);
    spread_vector *x, *y;
    EXPECT_OK(spread_matrix_create(node, ARCH_FLOAT, M, K, &self->options, &a));
    EXPECT_OK(spread_matrix_create(node, ARCH_FLOAT, K, M, &self->options, &t));
    EXPECT_OK(spread_vector_create(node, ARCH_FLOAT, K, &x));
    EXPECT_OK(spread_vector_create(node, ARCH_FLOAT, M, &y));
    size_t list[M];
    for (size_t i = 0; i < M; i++)
        list[i] = i * 7 % M;

    double start = clock_of_all(node);
    spread_fill_random(a, 1, -1, 1);
    spread_transpose(t, a);
    spread_select_rows(b, a, list);
    spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, t);
    spread_gemm(t, 2, t, 1, SPREAD_TRANSPOSED, b, SPREAD_PLAIN, c);
    spread_reduce(x, SPREAD_VERTICAL, a);
    spread_gemv(y, 0, NULL, 1, SPREAD_PLAIN, a, x);
    spread_outer(a, 1, a, 1, y, x);
    spread_expand(b, SPREAD_HORIZONTAL, y);
    spread_expand(b, SPREAD_VERTICAL, x);
    spread_multiply(b, a, b);
    spread_tanh(b, b);
    spread_norm(b, SPREAD_NORM_EUCLID);
    double seconds = clock_of_all(node) - start;
    if (arch_node_id(node) == 0)
        self->seconds = seconds;
    return ARCH_OK;
}

TEST_ALONE_OVER(hollow_matrices_take_the_time_of_real_ones, 3 * 3)
{
    static const spread_options distributions[] = {
        {SPREAD_GRID, 0, 0}, {SPREAD_ROWS, 0, 0}, {SPREAD_GRID, 3, 5}};
    arch_model model;
    ASSERT_OK(arch_model_load(_i % 3 ? "ipsc2" : "cm5", &model));
    if (_i % 3 == 2) {
        model.hosts = 3;
        model.cores = 2;
        model.memory_rate = 1e6;
        model.switch_time = model.access_time = model.serving_time = 1e-4;
    }
    course real = {.options = distributions[_i / 3]}, hollow = {true, real.options, 0};
    arch_options options = {.rows = 3, .columns = 4, .machine = &model};
    test_run(&options, use_every_operator, &real);
    test_run(&options, use_every_operator, &hollow);
    ck_assert_double_gt(real.seconds, 0.1);
    ck_assert_double_eq_tol(hollow.seconds, real.seconds, 1e-9);
}

static arch_status misuse_a_hollow_matrix(arch_node *node, void *solves)
{
    spread_matrix *real = parallel_matrix(node, SIDE, SIDE);
    spread_skip_arithmetic(node, true);
    spread_matrix *hollow = parallel_matrix(node, SIDE, SIDE);
    if (*(const int *)solves)
        return spread_cholesky_factor(hollow, hollow);
    spread_copy(real, hollow);
    return ARCH_OK;
}

TEST_ALONE_OVER(a_hollow_matrix_gives_no_values, 2)
{
    test_run_fails((&(arch_options){.rows = 2, .model = "cm5"}), misuse_a_hollow_matrix, &_i,
                   ARCH_EMISUSE, "hollow");
}

static const char *const refusers[] = {"spread_syrk", "spread_qr_factor", "spread_least_squares",
                                       "spread_eigen_symmetric", "spread_svd"};

static arch_status call_refuser(int which, spread_matrix *a, spread_matrix *c, spread_vector *x)
{
    spread_qr *qr;
    switch (which) {
    case 0:
        spread_syrk(c, 0, NULL, 1, SPREAD_PLAIN, a);
        return ARCH_OK;
    case 1:
        return spread_qr_factor(&qr, a);
    case 2:
        return spread_least_squares(c, a, a);
    case 3:
        return spread_eigen_symmetric(x, c, a);
    default:
        return spread_svd(x, NULL, c, a);
    }
}

static arch_status decompose_a_hollow_matrix(arch_node *node, void *which)
{
    spread_skip_arithmetic(node, true);
    spread_matrix *a = parallel_matrix(node, SIDE, SIDE), *c = parallel_matrix(node, SIDE, SIDE);
    return call_refuser(*(const int *)which, a, c, parallel_matrix(node, SIDE, 1));
}

TEST_ALONE_OVER(decompositions_refuse_a_hollow_matrix, COUNT_OF(refusers))
{
    char message[64];
    snprintf(message, sizeof message, "%s: a hollow matrix", refusers[_i]);
    test_run_fails((&(arch_options){.rows = 2, .model = "cm5"}), decompose_a_hollow_matrix, &_i,
                   ARCH_EMISUSE, message);
}

/* Skipping is turned on after the operands are made, so a call's own matrices must stay real. */
static arch_status count_bytes_of_decomposition(arch_node *node, void *which)
{
    const size_t n = 96;
    spread_matrix *a = parallel_matrix(node, n, n), *c = parallel_matrix(node, n, n);
    spread_vector *x = parallel_matrix(node, n, 1);
    spread_fill_random(a, 1, -1, 1);
    spread_skip_arithmetic(node, true);
    double start = clock_of_all(node);
    EXPECT_OK(call_refuser(*(const int *)which, a, c, x));
    /* Singular values come from a symmetric matrix of twice the order. */
    double order = (double)(*(const int *)which == COUNT_OF(refusers) - 1 ? 2 * n : n);
    double passes = (clock_of_all(node) - start) / (order * order * sizeof(float));
    /* A is read and a result is written, but blocking must spare most of the n passes. */
    EXPECT(passes > 4);
    EXPECT(passes < 3 * order);
    return ARCH_OK;
}

TEST_ALONE_OVER(decompositions_charge_bytes, COUNT_OF(refusers))
{
    arch_model model = {.memory = ARCH_MEMORY_UNIFIED, .memory_rate = 1};
    test_run((&(arch_options){.rows = 1, .machine = &model}), count_bytes_of_decomposition, &_i);
}

static arch_status time_lu(arch_node *node, void *seconds)
{
    const size_t n = 1024;
    size_t *order = arch_alloc(node, n, sizeof *order);
    spread_matrix *a = parallel_matrix(node, n, n);
    spread_fill_random(a, 1, -1, 1);
    double start = clock_of_all(node);
    EXPECT_OK(spread_lu_factor(a, order, a));
    double end = clock_of_all(node);
    if (arch_node_id(node) == 0)
        *(double *)seconds = end - start;
    return ARCH_OK;
}

TEST_ALONE(a_solver_uses_every_modelled_core)
{
    double seconds[2];
    for (int cores = 1; cores <= 2; cores++) {
        arch_model model = {.memory = ARCH_MEMORY_UNIFIED, .cores = cores, .vector_rate = 1e6};
        test_run((&(arch_options){.rows = 2, .columns = 2, .workers = cores, .machine = &model}),
                 time_lu, &seconds[cores - 1]);
    }
    ck_assert_double_lt(seconds[1], 0.7 * seconds[0]);
}

static arch_status ask_to_skip(arch_node *node, void *arg)
{
    (void)arg;
    EXPECT(!spread_skip_arithmetic(node, true));
    spread_matrix *a = parallel_matrix(node, SIDE, SIDE);
    spread_fill(a, 2);
    EXPECT_NEAR(spread_sum_squares(a), 4 * SIDE * SIDE, 0);
    return ARCH_OK;
}

TEST(without_a_model_no_matrix_is_hollow)
{
    test_run_on(2, 2, ask_to_skip, NULL);
}
