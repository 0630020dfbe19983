/* nnsim bench: times training steps on random patterns. */
#include "nn/nnsim/cli/cli_impl.h"

static struct {
    cli_sizes layers;
    nn_activation activation;
    nn_bench_options options;
    const char *model;
} args = {.activation = NN_TANH, .options.patterns = 4096};

static const cli_flag flags[] = {
    {"--layers", "N,N,...", "the widths, from the inputs to the outputs; required",
     .sizes = &args.layers, .longest = CLI_MAX_WIDTHS},
    {"--patterns", "N", "default: 4096", .count = &args.options.patterns},
    {"--batch", "N", "patterns in a step; 1 is on-line training (default: all)",
     .count = &args.options.batch, .zero = "all"},
    {"--activation", NULL, "of every layer (default: tanh)", .choice = &args.activation,
     .words = nn_activation_names, .first = NN_TANH, .last = NN_LINEAR},
    {"--optimizer", NULL, "default: sgd, with momentum", .choice = &args.options.optimizer,
     .words = nn_optimizer_names, .first = NN_VOGL},
    {"--seconds", "X", "how long to measure (default: 1)", .real = &args.options.seconds},
    {"--repetitions", "N", "take so many samples instead", .count = &args.options.repetitions,
     .most = CLI_MAX_REPEATS},
    {"--model", "MACHINE", "model cm5, ipsc2, transputer or a machine file (default: measure)",
     .text = &args.model},
    {0},
};

static size_t step_patterns(void)
{
    size_t batch = args.options.batch;
    return batch && batch < args.options.patterns ? batch : args.options.patterns;
}

static arch_status print_json(const nn_machine *machine, const nn_design *design,
                              const nn_bench_result *result)
{
    json_t *object = cli_machine_json(machine, result->layout, cli_precision);
    cli_json_set(&object, "layers", cli_json_sizes(design->widths, design->layers + 1));
    cli_json_set(&object, "patterns", cli_json_size(args.options.patterns));
    cli_json_set(&object, "batch", cli_json_size(step_patterns()));
    if (machine->modelled) {
        cli_json_set(&object, "model", cli_json_text(machine->model.name));
        cli_json_set(&object, "model_mcups", cli_json_number(result->mcups));
        cli_json_set(&object, "model_step_seconds", cli_json_number(result->step_seconds));
        return cli_json_print(object);
    }
    cli_json_set(&object, "strategy", json_string(result->strategy));
    cli_json_set(&object, "mcups", cli_json_number(result->mcups));
    cli_json_set(&object, "min_mcups", cli_json_number(result->min_mcups));
    cli_json_set(&object, "max_mcups", cli_json_number(result->max_mcups));
    cli_json_set(&object, "step_seconds", cli_json_number(result->step_seconds));
    cli_json_set(&object, "repetitions", cli_json_size(result->repetitions));
    return cli_json_print(object);
}

static void print_text(const nn_machine *machine, const nn_design *design,
                       const nn_bench_result *result)
{
    printf("%s, %zu patterns, %zu a step: ", cli_widths_phrase(design).text, args.options.patterns,
           step_patterns());
    if (machine->modelled) {
        printf("%s layout, %dx%d grid, %s\n", nn_layout_names[result->layout], machine->rows,
               machine->columns, arch_type_name(design->type));
        printf("%.*f MCUPS, modelled on ", result->mcups < 10 ? 3 : 1, result->mcups);
        nn_text_put_plain(stdout, machine->model.name);
        putchar('\n');
    } else {
        puts(cli_machine_phrase(machine, result->layout, cli_precision).text);
        printf("%.1f MCUPS, the median of %zu samples from %.1f to %.1f\n", result->mcups,
               result->repetitions, result->min_mcups, result->max_mcups);
    }
}

static arch_status measure(arch_node *node, void *design)
{
    nn_bench_result result;
    cli_progress("timing the steps");
    arch_status status = nn_bench(node, design, &args.options, &result);
    if (status != ARCH_OK || arch_node_id(node) != 0)
        return status;
    arch_progress_end();
    nn_machine machine = nn_machine_of(node);
    if (cli_json)
        return print_json(&machine, design, &result);
    print_text(&machine, design, &result);
    return ARCH_OK;
}

static int run(void)
{
    if (args.layers.count < 2)
        return cli_usage_error("--layers needs at least two widths, such as 203,80,26");
    nn_design design = {
        .layers = args.layers.count - 1,
        .type = cli_weight_type(cli_precision),
        .activation = args.activation,
        .output_activation = args.activation,
    };
    memcpy(design.widths, args.layers.at, args.layers.count * sizeof *design.widths);
    args.options.layout = cli_layout;
    args.options.fixed16 = cli_precision == CLI_FIXED16;

    arch_options options = cli_run_options();
    const char *setting = getenv("ARCH_MODEL");
    if (args.model || (setting && *setting)) {
        /* A model runs in one process. */
        if (!cli_speaks())
            return 0;
        options.mpi = ARCH_OFF;
    }
    arch_model machine;
    arch_status status = args.model ? cli_machine_load(args.model, &machine) : ARCH_OK;
    if (status != ARCH_OK)
        return cli_exit_status(status);
    options.machine = args.model ? &machine : NULL;
    return cli_exit_status(arch_run(&options, measure, &design));
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "Measure the speed of training",
    .description = "MCUPS are millions of weights times patterns a second, over steps that do the "
                   "forward pass, the backward pass and the update, on dense random inputs.",
    .examples = "nnsim bench --layers 203,80,26 --patterns 5120\n"
                "nnsim bench --layers 512,512,512 --batch 1 --layout spread --json\n"
                "nnsim bench --layers 512,512,512 --model cm5 --grid 32x32\n",
    .groups = {{"The task", flags},
               {"The machine", cli_machine_flags},
               {NULL, cli_grid_flags},
               {"Output", cli_common_flags}},
    .parallel = true,
    .run = run,
};
