#include "nn/nnsim/machine_impl.h"

#include "blas/kernels/kernels_impl.h"
#include "nn/net/grid_impl.h"

#include <stdio.h>
#include <string.h>

const char *const cli_precisions[] = {[ARCH_FLOAT] = "float", [ARCH_DOUBLE] = "double", NULL};

static struct {
    cli_grid grid;
    int layout, precision;
    size_t workers;
} args;

const cli_flag cli_machine_flags[] = {
    {"--precision", NULL, "default: float", .choice = &args.precision, .words = cli_precisions},
    {"--layout", NULL, "spread the weights (by default over 4x8 nodes), or copy them to every node",
     .choice = &args.layout, .words = nn_layout_names},
    {0},
};

const cli_flag cli_grid_flags[] = {
    {"--grid", "RxC", "the nodes (default: one for each core)", .grid = &args.grid, .zero = "auto"},
    {"--workers", "N", "threads in each process (default: one for each core)",
     .count = &args.workers, .most = ARCH_MAX_NODES},
    {0},
};

nn_layout_kind cli_layout(void)
{
    return (nn_layout_kind)args.layout;
}

arch_type cli_precision(void)
{
    return (arch_type)args.precision;
}

arch_options cli_given_options(void)
{
    arch_options options = {
        .rows = args.grid.rows,
        .columns = args.grid.columns,
        .workers = (int)args.workers,
    };
    if (!options.rows && cli_given("--grid"))
        options.rows = options.columns = ARCH_AUTO;
    return options;
}

arch_options cli_run_options(void)
{
    arch_options options = cli_given_options();
    nn_grid_choose(&options, cli_layout(), NULL);
    return options;
}

arch_status cli_machine_load(const char *name, arch_model *machine)
{
    arch_status status = arch_model_load(name, machine);
    if (status == ARCH_OK)
        return ARCH_OK;
    return ARCH_FAIL(status, "%s: %s", cli_given("--model") ? "--model" : "ARCH_MODEL",
                     arch_error_message());
}

cli_phrase cli_widths_phrase(const nn_design *design)
{
    cli_phrase phrase = {""};
    for (size_t i = 0; i <= design->layers; i++) {
        size_t used = strlen(phrase.text);
        snprintf(phrase.text + used, sizeof phrase.text - used, "%s%zu", i ? "-" : "",
                 design->widths[i]);
    }
    return phrase;
}

static const char *kernel_name(const arch_node *node, arch_type type)
{
    const spread_kernels *kernels;
    arch_status status = spread_kernels_for(arch_node_options(node)->kernel, type, &kernels);
    return status == ARCH_OK ? kernels->name : "unknown";
}

cli_phrase cli_machine_phrase(const arch_node *node, nn_layout_kind layout, arch_type type)
{
    char ranks[32] = "";
    if (arch_rank_count() > 1)
        snprintf(ranks, sizeof ranks, "%d ranks of ", arch_rank_count());
    int workers = arch_worker_count(node);
    cli_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s layout, %dx%d grid, %s%d worker%s, %s, %s kernel",
             nn_layout_names[layout], arch_grid_rows(node), arch_grid_columns(node), ranks, workers,
             workers == 1 ? "" : "s", arch_type_name(type), kernel_name(node, type));
    return phrase;
}

json_t *cli_machine_json(const arch_node *node, nn_layout_kind layout, arch_type type)
{
    return json_pack("{ss so si si ss ss}", "layout", nn_layout_names[layout], "grid",
                     json_sprintf("%dx%d", arch_grid_rows(node), arch_grid_columns(node)),
                     "workers", arch_worker_count(node), "ranks", arch_rank_count(), "precision",
                     arch_type_name(type), "kernel", kernel_name(node, type));
}
