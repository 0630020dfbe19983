/* nnsim export: a model as C source. */
#include "nn/nnsim/cli/cli_impl.h"

static struct {
    const char *model, *output, *prefix;
} args = {.output = "-", .prefix = "model"};

static const cli_flag flags[] = {
    {"--output", "FILE.c", "default: standard output", .text = &args.output, .alias = "-o",
     .writes = ".c", .by_default = "the source"},
    {"--prefix", "NAME", "the start of every name in the file (default: model)",
     .text = &args.prefix},
    {0},
};

static int run(void)
{
    nn_model *model;
    if (!cli_path_is_stdout(args.output))
        cli_progress("writing the source");
    arch_status status = cli_model_load(args.model, &model);
    if (status != ARCH_OK)
        return cli_exit_status(status);
    cli_signals_defer(); /* so that no temporary file stays behind */
    status = nn_model_export_c(model, args.output, args.prefix);
    arch_progress_end();
    nn_model_destroy(model);
    if (status == ARCH_EINVAL)
        return cli_usage_error("--prefix: %s", arch_error_cause());
    if (status == ARCH_OK && cli_json)
        status = cli_json_print(json_pack("{ss}", "prefix", args.prefix));
    return cli_exit_status(status);
}

const cli_command cli_export = {
    .name = "export",
    .summary = "Write a model as one C99 file that needs no library",
    .description = "Its functions take raw inputs, categories and missing values included. The top "
                   "of the file explains them.",
    .examples = "nnsim export model --prefix penguin -o penguin.c\n",
    .operands = {{"MODEL", .text = &args.model}},
    .groups = {{"Output", flags}, {NULL, cli_common_flags}, {CLI_MODEL_TITLE, cli_model_flags}},
    .run = run,
};
