#include "nn/nnsim/cli/cli_impl.h"

const char *const cli_precisions[] = {"float", "double", "fixed16", NULL};

nn_layout_kind cli_layout;
cli_precision_kind cli_precision;

static struct {
    cli_grid grid;
    size_t workers;
} args;

const cli_flag cli_machine_flags[] = {
    {"--precision", NULL,
     "fixed16 multiplies 16-bit integers, which is faster for wide layers (default: float)",
     .choice = &cli_precision, .words = cli_precisions},
    {"--layout", NULL, "spread the weights (by default over 4x8 nodes), or copy them to every node",
     .choice = &cli_layout, .words = nn_layout_names},
    {0},
};

const cli_flag cli_grid_flags[] = {
    {"--grid", "RxC", "the nodes (default: one for each core)", .grid = &args.grid, .zero = "auto"},
    {"--workers", "N", "threads in each process (default: one for each core)",
     .count = &args.workers, .most = ARCH_MAX_NODES, .per_rank = true},
    {0},
};

arch_type cli_weight_type(cli_precision_kind precision)
{
    return precision == CLI_DOUBLE ? ARCH_DOUBLE : ARCH_FLOAT;
}

cli_precision_kind cli_precision_of(arch_type type, bool fixed16)
{
    return fixed16 ? CLI_FIXED16 : type == ARCH_DOUBLE ? CLI_DOUBLE : CLI_FLOAT;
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
    nn_machine_choose(&options, cli_layout);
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
    for (size_t i = 0; i <= design->layers; i++)
        cli_phrase_add(&phrase, "%s%zu", i ? "-" : "", design->widths[i]);
    return phrase;
}

cli_phrase cli_machine_phrase(const nn_machine *machine, nn_layout_kind layout,
                              cli_precision_kind precision)
{
    cli_phrase phrase = {""};
    cli_phrase_add(&phrase, "%s layout, %dx%d grid, ", nn_layout_names[layout], machine->rows,
                   machine->columns);
    if (machine->ranks > 1)
        cli_phrase_add(&phrase, "%d ranks of ", machine->ranks);
    cli_phrase_add(&phrase, "%d worker%s, %s, %s kernel", machine->workers,
                   machine->workers == 1 ? "" : "s", cli_precisions[precision], machine->kernel);
    return phrase;
}

json_t *cli_machine_json(const nn_machine *machine, nn_layout_kind layout,
                         cli_precision_kind precision)
{
    return json_pack("{ss so si si ss ss}", "layout", nn_layout_names[layout], "grid",
                     json_sprintf("%dx%d", machine->rows, machine->columns), "workers",
                     machine->workers, "ranks", machine->ranks, "precision",
                     cli_precisions[precision], "kernel", machine->kernel);
}
