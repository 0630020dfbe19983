/* Each allocation fails in turn, from loading a matrix to saving what was made of it. */
#include "blas/solve/solve_impl.h"
#include "blas/spread.h"
#include "tests/support/test.h"

enum { SIZE = 9 };

typedef struct {
    const char *input, *result;
    spread_format format;
    arch_options options;
} calculation;

/* Overwrites a with a positive definite matrix, and solves for b with it in both ways. */
static arch_status solve(spread_matrix *a, spread_matrix *b)
{
    spread_fill_random(a, 1, -1, 1);
    spread_gemm(a, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_TRANSPOSED, a);
    arch_status status = spread_solve(b, a, b);
    if (status == ARCH_OK)
        status = spread_cholesky_factor(a, a);
    return status == ARCH_OK ? spread_cholesky_solve(b, a, b) : status;
}

static arch_status calculate(arch_node *node, void *arg)
{
    const calculation *job = arg;
    spread_matrix *a = NULL, *b = NULL, *view = NULL;
    spread_vector *x = NULL;
    arch_status status =
        spread_matrix_load(node, job->input, ARCH_FLOAT, &(spread_options){.block_rows = 1}, &a);
    if (status == ARCH_OK)
        status = spread_matrix_view(a, 0, 0, SIZE, SIZE, &view);
    if (status == ARCH_OK)
        status = spread_matrix_create(node, ARCH_FLOAT, SIZE, SIZE, NULL, &b);
    if (status == ARCH_OK)
        status = spread_vector_create(node, ARCH_FLOAT, SIZE, &x);
    if (status != ARCH_OK)
        return status;
    spread_tanh(a, a);
    spread_gemm(a, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_TRANSPOSED, view);
    spread_transpose(b, a);
    spread_select_rows(a, b, (size_t[SIZE]){4, 4, 1});
    spread_reduce(x, SPREAD_VERTICAL, a);
    spread_gemv(x, 1, x, 1, SPREAD_PLAIN, b, x);
    spread_outer(b, 1, a, spread_norm(a, SPREAD_NORM_ONE), x, x);
    spread_expand(a, SPREAD_VERTICAL, x);
    spread_add(b, 1, b, spread_dot(a, b), a);
    status = solve(a, b);
    return status == ARCH_OK ? spread_matrix_save(b, job->result, job->format) : status;
}

static arch_status run(const char *result, void *arg)
{
    calculation *job = arg;
    job->result = result;
    return arch_run(&job->options, calculate, job);
}

TEST_ALONE(from_file_to_file)
{
    const char *text = "%%MatrixMarket matrix coordinate real symmetric\n9 9 2\n5 5 3\n7 2 1\n";
    calculation job = {.input = test_write_text("in.mtx", text),
                       .format = SPREAD_FORMAT_NPY,
                       .options = {.rows = 2, .columns = 1, .workers = 1}};
    ck_assert_int_gt(test_starve(run, &job), 20);

    ASSERT_OK(run(test_path("in.npy"), &job));
    job = (calculation){.input = test_path("in.npy"),
                        .format = SPREAD_FORMAT_MATRIX_MARKET,
                        .options = {.rows = 2, .columns = 2, .workers = 2}};
    job.options.private_memory = ARCH_ON;
    ck_assert_int_gt(test_starve(run, &job), 20);
}

static arch_status decompose(arch_node *node, void *result)
{
    spread_matrix *a = NULL, *square = NULL;
    spread_vector *values = NULL;
    spread_grain_of(node)->chunk = 1; /* so that the tree has a level */
    TRY(spread_matrix_create(node, ARCH_FLOAT, 16, 2, NULL, &a));
    TRY(spread_matrix_create(node, ARCH_FLOAT, 2, 2, NULL, &square));
    TRY(spread_vector_create(node, ARCH_FLOAT, 2, &values));
    spread_fill_random(a, 1, -1, 1);
    TRY(spread_least_squares(square, a, a));
    TRY(spread_svd(values, a, NULL, a));
    spread_syrk(square, 1, square, 1, SPREAD_TRANSPOSED, a);
    return spread_matrix_save(square, result, SPREAD_FORMAT_NPY);
}

static arch_status run_decompose(const char *result, void *options)
{
    return arch_run(options, decompose, (void *)result);
}

TEST_ALONE(through_least_squares_and_singular_values)
{
    arch_options options = {.rows = 2, .columns = 1, .workers = 1};
    ck_assert_int_gt(test_starve(run_decompose, &options), 20);
}
