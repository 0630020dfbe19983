/* Solves A x = b by conjugate gradients: conjugate_gradient [FILE]
 *
 * A is symmetric and positive definite: a .npy or Matrix Market file, or else generated. b is such
 * that the solution is all ones. */
#include <math.h>
#include <stdio.h>

#include <blas/spread.h>

/* A(i, j) = 0.9^|i - j|, the covariance of a first-order autoregressive process. */
static void fill_covariance(spread_block block, size_t row, size_t column, void *node)
{
    double *a = block.data;
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            a[i * block.stride + j] = pow(0.9, fabs((double)(row + i) - (double)(column + j)));
    arch_charge(node, &(arch_work){.functions = (double)(block.rows * block.columns)});
}

static arch_status body(arch_node *node, void *path)
{
    spread_matrix *a;
    arch_progress("reading the matrix");
    arch_status status = path ? spread_matrix_load(node, path, ARCH_DOUBLE, NULL, &a)
                              : spread_matrix_create(node, ARCH_DOUBLE, 600, 600, NULL, &a);
    if (status != ARCH_OK)
        return status;
    if (!path)
        spread_apply(a, fill_covariance, node);
    spread_sequential_to_parallel_space(a);

    size_t n = spread_matrix_rows(a), steps = 0;
    spread_vector *x, *b, *r, *p, *q;
    spread_vector **vectors[] = {&x, &b, &r, &p, &q};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        spread_vector_create(node, ARCH_DOUBLE, n, vectors[i]);
        spread_sequential_to_parallel_space(*vectors[i]);
    }
    spread_fill(p, 1);
    spread_gemv(b, 0, NULL, 1, SPREAD_PLAIN, a, p);

    spread_copy(r, b);
    spread_copy(p, b);
    double initial = spread_sum_squares(r), squares = initial;
    for (; squares > 1e-24 * initial && steps < 20 * n; steps++) {
        arch_progress("step %zu  relative residual %.1e", steps, sqrt(squares / initial));
        spread_gemv(q, 0, NULL, 1, SPREAD_PLAIN, a, p);
        double step = squares / spread_dot(p, q), previous = squares;
        spread_add(x, 1, x, step, p);
        spread_add(r, 1, r, -step, q);
        squares = spread_sum_squares(r);
        spread_add(p, 1, r, squares / previous, p);
    }

    spread_gemv(r, 1, b, -1, SPREAD_PLAIN, a, x);
    double residual = spread_norm(r, SPREAD_NORM_EUCLID) / sqrt(initial);
    if (arch_node_id(node) == 0)
        arch_print(node, "%zu unknowns, %zu steps, relative residual %.1e", n, steps, residual);
    if (residual < 1e-9)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENUMERIC,
                     "no convergence: is the matrix symmetric and positive definite?");
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fprintf(stderr, "usage: conjugate_gradient [FILE]; not '%s'\n", argv[argc - 1]);
        return 2;
    }
    arch_status status = arch_run(NULL, body, argv[1]);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "conjugate_gradient: %s\n", arch_error_message());
    return status != ARCH_OK;
}
