/* nnsim tables: the flags, and the order of the work. */
#include "nn/nnsim/tables/tables_impl.h"

static const char *const formats[] = {
    [NN_TABLE_TEXT] = "text", [NN_TABLE_MARKDOWN] = "markdown", [NN_TABLE_CSV] = "csv", NULL};

static struct {
    cli_sizes tables;
    cli_selection selection;
    cli_method method;
    const char *model, *plot;
    size_t workers;
    nn_table_format format;
    bool model_only, fit;
} args = {.method = {.grid = {CLI_PAPER_ROWS, CLI_PAPER_COLUMNS}, .timing.seconds = 0.3}};

static const cli_flag cell_flags[] = {
    {"--table", "N,N,...", "1: survey, 2: batch, 3: on-line, 4: applications (default: all)",
     .sizes = &args.tables, .most = CLI_APPLICATIONS},
    {"--widths", "N,N,...", "of Tables 2 and 3 (default: the paper's)",
     .sizes = &args.selection.widths},
    {"--patterns", "N,N,...", "of Tables 2 and 4 (default: the paper's, or assumed)",
     .sizes = &args.selection.patterns},
    {"--layers", "N,N,...", "a net of your own, to add to Table 4", .sizes = &args.selection.layers,
     .longest = CLI_MAX_WIDTHS},
    {"--gaps", NULL, "also the cases that the paper leaves blank", .on = &args.selection.gaps},
    {0},
};

static const cli_flag method_flags[] = {
    {"--grid", "RxC", "of the model and the spread layout (default: 4x8)",
     .grid = &args.method.grid},
    {"--precision", NULL, "default: float", .choice = &args.method.precision,
     .words = cli_precisions},
    {"--workers", "N", "threads in each process (default: one for each core)",
     .count = &args.workers, .most = ARCH_MAX_NODES},
    {"--seconds", "X", "how long to measure a case in each layout (default: 0.3)",
     .real = &args.method.timing.seconds},
    {"--repetitions", "N", "take so many samples instead", .count = &args.method.timing.repetitions,
     .most = CLI_MAX_REPEATS},
    {0},
};

static const cli_flag model_flags[] = {
    {"--model", "MACHINE", "cm5, ipsc2, transputer or a machine file (default: cm5)",
     .text = &args.model, .reads = true},
    {"--model-only", NULL, "measure nothing", .on = &args.model_only},
    {"--fit", NULL, "fit the machine's constants to the paper, and print those", .on = &args.fit},
    {0},
};

static const cli_flag output_flags[] = {
    {"--format", NULL, "default: text", .choice = &args.format, .words = formats},
    {"--plot", "FILE.svg", "draw Figure 1 as SVG", .text = &args.plot, .writes = ".svg"},
    {0},
};

static int select_cells(void)
{
    cli_selection *s = &args.selection;
    for (int table = CLI_SURVEY; table <= CLI_APPLICATIONS; table++)
        s->tables[table] = args.tables.count == 0;
    for (size_t i = 0; i < args.tables.count; i++)
        s->tables[args.tables.at[i]] = true;
    if (s->layers.count == 1)
        return cli_usage_error("--layers needs at least two widths, such as 203,80,26");
    bool has_widths = s->tables[CLI_BATCH] || s->tables[CLI_ONLINE];
    if (!has_widths && (s->widths.count || args.plot))
        return cli_usage_error("%s needs Table 2 or 3", args.plot ? "--plot" : "--widths");
    if (s->patterns.count && !s->tables[CLI_BATCH] && !s->tables[CLI_APPLICATIONS] &&
        !s->layers.count)
        return cli_usage_error("--patterns needs Table 2 or 4");
    cli_sizes_sort(&s->widths);
    cli_sizes_sort(&s->patterns);
    return 0;
}

static int check_flags(void)
{
    const char *other = args.plot ? "--plot" : cli_first_given(cell_flags);
    other = other ? other : cli_first_given(method_flags);
    if (args.fit && other)
        return cli_usage_error("--fit uses the paper's own cases and grid, and takes no %s", other);
    if (cli_json && cli_given("--format"))
        return cli_usage_error("--json and --format exclude each other");
    if (args.plot && strcmp(args.plot, "-") == 0)
        return cli_usage_error("--plot needs a file, since the tables go to stdout");
    return 0;
}

/* ARCH_MODEL names the machine too, and must not turn the measurements into modelled figures. */
static arch_status load_machine(void)
{
    const char *setting = getenv("ARCH_MODEL");
    const char *name = args.model ? args.model : setting && *setting ? setting : "cm5";
    arch_status status = cli_speaks() ? cli_machine_load(name, &args.method.machine) : ARCH_OK;
    unsetenv("ARCH_MODEL");
    return status;
}

static arch_status report(const cli_cells *cells, const cli_method *method, json_t *setting)
{
    arch_progress_end();
    arch_status status = cli_json ? cli_tables_print_json(cells, method, setting)
                         : args.format == NN_TABLE_CSV
                             ? cli_tables_print_csv(cells, method, setting)
                             : cli_tables_print(cells, method, setting, args.format);
    return cli_later_failure(status,
                             args.plot ? cli_tables_draw(cells, method, args.plot) : ARCH_OK);
}

/* What can fail at once does so before the measuring starts. */
static arch_status fill_and_report(cli_cells *cells, const cli_method *method, json_t **setting)
{
    cli_progress("modelling the tables");
    if (cli_speaks())
        ARCH_TRY(cli_cells_model(cells, method));
    ARCH_TRY(cli_method_describe(method, setting));
    if (method->measures)
        ARCH_TRY(cli_cells_measure(cells, method));
    return cli_speaks() ? report(cells, method, *setting) : ARCH_OK;
}

static arch_status tabulate(const cli_method *method)
{
    cli_cells cells;
    json_t *setting = NULL;
    ARCH_TRY(cli_cells_create(&args.selection, &cells));
    arch_status status = fill_and_report(&cells, method, &setting);
    json_decref(setting);
    arch_free(cells.at);
    return status;
}

static int run(void)
{
    if (check_flags() || select_cells())
        return CLI_USAGE;
    cli_method *method = &args.method;
    method->workers = (int)args.workers;
    method->measures = !args.model_only && !args.fit;
    if (!method->measures && !cli_speaks())
        return 0;

    arch_status status = load_machine();
    if (status == ARCH_OK)
        status = args.fit ? cli_tables_fit(&method->machine, args.format) : tabulate(method);
    return cli_exit_status(status);
}

const cli_command cli_tables = {
    .name = "tables",
    .summary = "Reproduce the tables of the CM-5 simulator's paper",
    .description = "For each case of Adamo and Anguita's tables: their MCUPS, a machine model's, "
                   "and those measured here in the spread layout and in the fastest one.",
    .examples = "nnsim tables --plot figure-1.svg\n"
                "nnsim tables --table 2 --widths 512,4096 --patterns 8192 --format csv\n"
                "nnsim tables --model-only --grid 32x32 --model slow-network.txt\n",
    .groups = {{"The cases", cell_flags},
               {"The method", method_flags},
               {"The model", model_flags},
               {"Output", output_flags},
               {NULL, cli_common_flags}},
    .parallel = true,
    .run = run,
};
