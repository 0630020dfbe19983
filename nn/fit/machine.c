#include "nn/fit/machine.h"

#include "blas/kernels/kernels_impl.h"

#include <stdlib.h>

void nn_machine_choose(arch_options *options, nn_layout_kind layout)
{
    const char *grid = getenv("ARCH_GRID");
    if (!options->rows && !options->columns && !(grid && *grid) && layout != NN_LAYOUT_SPREAD)
        options->rows = options->columns = ARCH_AUTO;
}

nn_machine nn_machine_of(const arch_node *node)
{
    const spread_kernels *kernels;
    bool known =
        spread_kernels_for(arch_node_options(node)->kernel, ARCH_FLOAT, &kernels) == ARCH_OK;
    const arch_model *model = arch_node_model(node);
    nn_machine machine = {.rows = arch_grid_rows(node),
                          .columns = arch_grid_columns(node),
                          .workers = arch_worker_count(node),
                          .ranks = arch_rank_count(),
                          .kernel = known ? kernels->name : "unknown",
                          .modelled = model != NULL};
    if (model)
        machine.model = *model;
    return machine;
}
