/* Prints the seconds, measured or modelled, of one LU factorisation: models_lu N */
#include <blas/spread.h>
#include <stdio.h>
#include <stdlib.h>

static arch_status body(arch_node *node, void *arg)
{
    size_t n = *(const size_t *)arg, *order = arch_alloc(node, n, sizeof *order);
    const spread_options cyclic = {.block_rows = 64, .block_columns = 64};
    spread_matrix *a;
    if (!order || spread_matrix_create(node, ARCH_DOUBLE, n, n, &cyclic, &a) != ARCH_OK)
        return ARCH_ENOMEM;
    spread_fill_random(a, 1, -1, 1);
    double start = arch_team_time(arch_world(node));
    arch_status status = spread_lu_factor(a, order, a);
    double seconds = arch_team_time(arch_world(node)) - start;
    if (arch_node_id(node) == 0)
        arch_print(node, "It took %.6f s.", seconds);
    return status;
}

int main(int argc, char **argv)
{
    size_t n = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    arch_status status = n ? arch_run(NULL, body, &n) : ARCH_FAIL(ARCH_EINVAL, "N is missing");
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "models_lu: %s\n", arch_error_message());
    return status != ARCH_OK;
}
