/* Fits a linear regression by least squares, and prints its coefficients. */
#include <math.h>

#include <blas/spread.h>

#include "flags.h"

static const program self = {
    "regression",
    "Usage: regression FILE\n"
    "\n"
    "Fits the last column of a Matrix Market or .npy file to a constant and the other\n"
    "columns, by least squares.\n"
    "\n"
    "Flags:\n"
    "  -h, --help  show this help\n"
    "  --version   show the version\n"
    "\n"
    "Examples:\n"
    "  regression table.npy\n"};

static void report(arch_node *node, const spread_vector *coefficients, double residual,
                   double variation, size_t rows)
{
    size_t n = spread_matrix_rows(coefficients);
    for (size_t j = 0; j + 1 < n; j++)
        arch_print(node, "column %-4zu % .15g", j, spread_matrix_get(coefficients, j, 0));
    arch_print(node, "constant    % .15g", spread_matrix_get(coefficients, n - 1, 0));
    if (rows > n && variation > 0)
        arch_print(node, "%zu rows, residual standard deviation %.6g, R^2 %.6f", rows,
                   residual / sqrt((double)(rows - n)), 1 - pow(residual / variation, 2));
}

static arch_status body(arch_node *node, void *arg)
{
    const char *path = *(const char **)arg;
    spread_matrix *a;
    arch_progress("reading the matrix");
    arch_status status = spread_matrix_load(node, path, ARCH_DOUBLE, NULL, &a);
    if (status != ARCH_OK)
        return status;
    size_t m = spread_matrix_rows(a), n = spread_matrix_columns(a);
    if (n == 0 || m < n)
        return ARCH_FAIL(ARCH_EINVAL,
                         "%s: the matrix is %zu x %zu, but needs a column, and a row for each",
                         path, m, n);

    /* The last column moves to y, and the constant takes its place. */
    spread_vector *last, *y, *x;
    spread_matrix_view(a, 0, n - 1, m, 1, &last);
    spread_vector_create(node, ARCH_DOUBLE, m, &y);
    spread_vector_create(node, ARCH_DOUBLE, n, &x);
    spread_copy(y, last);
    spread_fill(last, 1);
    arch_progress("fitting");
    status = spread_least_squares(x, a, y);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "%s: %s", path, arch_error_message());

    spread_vector *rest;
    spread_vector_create(node, ARCH_DOUBLE, m, &rest);
    spread_shift(rest, -spread_dot(y, last) / (double)m, 1, y);
    double variation = spread_norm(rest, SPREAD_NORM_EUCLID);
    spread_gemv(rest, 1, y, -1, SPREAD_PLAIN, a, x);
    double residual = spread_norm(rest, SPREAD_NORM_EUCLID);
    if (arch_node_id(node) == 0)
        report(node, x, residual, variation, m);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    const char *path = NULL;
    flags_parse(&self, (const flag[]){{"FILE", .text = &path}, {0}}, argv);
    arch_status status = arch_run(NULL, body, &path);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "regression: %s\n", arch_error_cause());
    return status != ARCH_OK;
}
