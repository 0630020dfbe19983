/* Solves A x = b by LU, and prints the residual: solve FILE
 *
 * A is a square matrix in a Matrix Market or .npy file. b is such that the solution is all ones. */
#include <stdio.h>

#include <blas/spread.h>

static arch_status body(arch_node *node, void *arg)
{
    const char *path = arg;
    spread_matrix *a;
    arch_progress("reading the matrix");
    arch_status status = spread_matrix_load(node, path, ARCH_DOUBLE, NULL, &a);
    if (status != ARCH_OK)
        return status;
    size_t n = spread_matrix_rows(a);
    if (spread_matrix_columns(a) != n)
        return ARCH_FAIL(ARCH_EINVAL, "%s: the matrix is %zu x %zu, and must be square", path, n,
                         spread_matrix_columns(a));

    spread_vector *x, *b;
    spread_vector_create(node, ARCH_DOUBLE, n, &x);
    spread_vector_create(node, ARCH_DOUBLE, n, &b);
    spread_sequential_to_parallel_space(a);
    spread_sequential_to_parallel_space(x);
    spread_sequential_to_parallel_space(b);
    spread_fill(x, 1);
    spread_gemv(b, 0, NULL, 1, SPREAD_PLAIN, a, x);
    arch_progress("solving");
    status = spread_solve(x, a, b);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "%s: %s", path, arch_error_message());

    /* The residual is |b - A x| / (|A| |x|). A small one promises a small error only if A is far
     * from singular. */
    spread_gemv(b, 1, b, -1, SPREAD_PLAIN, a, x);
    double residual = spread_norm(b, SPREAD_NORM_MAX);
    if (residual != 0)
        residual =
            residual / spread_norm(a, SPREAD_NORM_INFINITY) / spread_norm(x, SPREAD_NORM_MAX);
    spread_shift(x, -1, 1, x);
    double error = spread_norm(x, SPREAD_NORM_MAX);

    if (arch_node_id(node) == 0)
        arch_print(node, "%zu unknowns, relative residual %.1e, largest error %.1e", n, residual,
                   error);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        if (argc > 1)
            fprintf(stderr, "usage: solve FILE; not '%s'\n", argv[argv[1][0] == '-' ? 1 : 2]);
        else
            fprintf(stderr, "usage: solve FILE\n");
        return 2;
    }
    arch_status status = arch_run(NULL, body, argv[1]);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "solve: %s\n", arch_error_cause());
    return status != ARCH_OK;
}
