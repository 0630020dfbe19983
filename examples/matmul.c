/* Multiplies two random matrices, times it and checks it: matmul [N [hollow]]
 *
 * Under a machine model, "hollow" skips the arithmetic and the check, so that N may be huge. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <blas/spread.h>

typedef struct {
    size_t n;
    bool hollow;
} task;

/* For a random x, A (B x) - C x vanishes only if C is right. */
static double relative_error(arch_node *node, spread_matrix *a, spread_matrix *b, spread_matrix *c)
{
    spread_vector *x, *y;
    spread_vector_create(node, ARCH_DOUBLE, spread_matrix_rows(c), &x);
    spread_vector_create(node, ARCH_DOUBLE, spread_matrix_rows(c), &y);
    spread_fill_random(x, 3, -1, 1);
    spread_sequential_to_parallel_space(x);
    spread_sequential_to_parallel_space(y);
    spread_gemv(y, 0, NULL, 1, SPREAD_PLAIN, b, x);
    spread_gemv(y, 0, NULL, 1, SPREAD_PLAIN, a, y);
    double size = spread_norm(y, SPREAD_NORM_EUCLID);
    spread_gemv(y, 1, y, -1, SPREAD_PLAIN, c, x);
    return spread_norm(y, SPREAD_NORM_EUCLID) / size;
}

static arch_status body(arch_node *node, void *arg)
{
    const task *job = arg;
    size_t n = job->n;
    bool hollow = spread_skip_arithmetic(node, job->hollow);
    arch_progress("multiplying");
    spread_matrix *a, *b, *c;
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &a);
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &b);
    spread_matrix_create(node, ARCH_DOUBLE, n, n, NULL, &c);
    spread_fill_random(a, 1, -1, 1);
    spread_fill_random(b, 2, -1, 1);
    spread_sequential_to_parallel_space(a);
    spread_sequential_to_parallel_space(b);
    spread_sequential_to_parallel_space(c);

    double start = arch_team_time(arch_world(node));
    spread_gemm(c, 0, NULL, 1, SPREAD_PLAIN, a, SPREAD_PLAIN, b);
    double seconds = arch_team_time(arch_world(node)) - start;

    double error = hollow ? 0 : relative_error(node, a, b, c);
    char check[32] = "unchecked";
    if (!hollow)
        snprintf(check, sizeof check, "relative error %.1e", error);
    if (arch_node_id(node) == 0)
        arch_print(node, "%zu x %zu on %d nodes: %.*f GFLOP/s, %s", n, n, arch_node_count(node),
                   arch_node_model(node) ? 3 : 1, 2e-9 * (double)n * (double)(n * n) / seconds,
                   check);
    return error < 1e-12 ? ARCH_OK : ARCH_FAIL(ARCH_ENUMERIC, "the product is wrong");
}

int main(int argc, char **argv)
{
    char *end = "";
    task job = {argc > 1 ? strtoul(argv[1], &end, 10) : 1000,
                .hollow = argc > 2 && strcmp(argv[2], "hollow") == 0};
    if (argc > 2 + job.hollow || job.n == 0 || job.n > INT32_MAX || *end) {
        fprintf(stderr, "usage: matmul [N [hollow]]; not '%s'\n", argv[argc - 1]);
        return 2;
    }
    arch_status status = arch_run(NULL, body, &job);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "matmul: %s\n", arch_error_message());
    return status != ARCH_OK;
}
