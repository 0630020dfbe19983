/* Multiplies two random matrices, times it and checks it: matmul [N] */
#include <stdio.h>
#include <stdlib.h>

#include <blas/spread.h>

static arch_status body(arch_node *node, void *arg)
{
    size_t n = *(const size_t *)arg;
    spread_matrix *a, *b, *c;
    spread_vector *x, *y;
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &a);
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &b);
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &c);
    spread_fill_random(a, 1, -1, 1);
    spread_fill_random(b, 2, -1, 1);

    double start = arch_team_time(arch_world(node));
    spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, b);
    double seconds = arch_team_time(arch_world(node)) - start;

    /* For a random x, A (B x) - C x vanishes only if C is right. */
    spread_vector_create(node, ARCH_DOUBLE, n, &x);
    spread_vector_create(node, ARCH_DOUBLE, n, &y);
    spread_fill_random(x, 3, -1, 1);
    spread_gemv(y, 0, NULL, 1, SPREAD_PLAIN, b, x);
    spread_gemv(y, 0, NULL, 1, SPREAD_PLAIN, a, y);
    double size = spread_norm(y, SPREAD_NORM_EUCLID);
    spread_gemv(y, 1, y, -1, SPREAD_PLAIN, c, x);
    double error = spread_norm(y, SPREAD_NORM_EUCLID) / size;

    if (arch_node_id(node) == 0)
        arch_print(node, "%zu x %zu on %d nodes: %.1f GFLOP/s, relative error %.1e", n, n,
                   arch_node_count(node), 2e-9 * (double)(n * n * n) / seconds, error);
    return error < 1e-12 ? ARCH_OK : ARCH_FAIL(ARCH_ENUMERIC, "the product is wrong");
}

int main(int argc, char **argv)
{
    char *end = "";
    size_t n = argc > 1 ? strtoul(argv[1], &end, 10) : 1000;
    if (argc > 2 || n == 0 || n > INT32_MAX || *end) {
        fprintf(stderr, "usage: matmul [N]; not '%s'\n", argv[argc - 1]);
        return 2;
    }
    arch_status status = arch_run(NULL, body, &n);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "matmul: %s\n", arch_error_message());
    return status != ARCH_OK;
}
