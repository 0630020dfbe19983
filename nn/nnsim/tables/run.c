/* Modelling and measuring cells. */
#include "nn/nnsim/tables/tables_impl.h"

#include <sys/utsname.h>

static nn_design design_of(const cli_cell *cell, arch_type type)
{
    nn_design design = {.layers = cell->layers.count - 1, .type = type};
    memcpy(design.widths, cell->layers.at, cell->layers.count * sizeof *design.widths);
    return design;
}

cli_phrase cli_cell_layers(const cli_cell *cell)
{
    nn_design design = design_of(cell, ARCH_FLOAT);
    return cli_widths_phrase(&design);
}

/* The spread layout has no fixed point. */
static bool multiplies_as_asked(const cli_method *method, nn_layout_kind layout)
{
    return method->precision != CLI_FIXED16 || layout != NN_LAYOUT_SPREAD;
}

static arch_status bench(const cli_cell *cell, const cli_method *method, nn_layout_kind layout,
                         nn_bench_result *result)
{
    nn_design design = design_of(cell, cli_weight_type(method->precision));
    nn_bench_options options = method->timing;
    options.patterns = cell->patterns;
    options.batch = cell->online ? 1 : 0;
    options.layout = layout;
    options.fixed16 = method->precision == CLI_FIXED16 && multiplies_as_asked(method, layout);
    return nn_bench(arch_self(), &design, &options, result);
}

/* A lack of memory costs the one figure, and is noted in its cell. */
static arch_status skip_if_too_large(cli_cell *cell, arch_status status)
{
    if (status != ARCH_ENOMEM)
        return status;
    snprintf(cell->note, sizeof cell->note, "%s", arch_error_cause());
    return ARCH_OK;
}

/* ---- The model ---- */

typedef struct {
    cli_cell *cell;
    arch_type type;
} model_job;

static arch_status model_cell(arch_node *node, void *arg)
{
    const model_job *job = arg;
    double mcups;
    ARCH_TRY(cli_listing_speed(node, job->cell, job->type, &mcups));
    if (arch_node_id(node) == 0)
        job->cell->model = mcups;
    return ARCH_OK;
}

arch_status cli_cells_model(cli_cells *cells, const cli_method *method)
{
    arch_options options = {.rows = method->grid.rows,
                            .columns = method->grid.columns,
                            .machine = &method->machine,
                            .stats = ARCH_OFF,
                            .mpi = ARCH_OFF};
    for (cli_cell *cell = cells->at; cell < cells->at + cells->count; cell++)
        ARCH_TRY(
            arch_run(&options, model_cell, &(model_job){cell, cli_weight_type(method->precision)}));
    return ARCH_OK;
}

double cli_cell_error(const cli_cell *cell, const cli_method *method)
{
    bool comparable = method->grid.rows == CLI_PAPER_ROWS &&
                      method->grid.columns == CLI_PAPER_COLUMNS && method->precision != CLI_DOUBLE;
    return comparable ? cell->model / cell->paper - 1 : NAN;
}

cli_errors cli_cells_errors(const cli_cells *cells, const cli_method *method, int group)
{
    static const struct {
        const char *key, *title;
        int table;
        bool held_out;
    } groups[CLI_ERROR_GROUPS] = {
        {"table_2", "Table 2", CLI_BATCH, false},
        {"table_2_held_out", "Table 2, held out", CLI_BATCH, true},
        {"table_3", "Table 3", CLI_ONLINE, false},
        {"table_4", "Table 4, held out", CLI_APPLICATIONS, true},
    };
    double sizes[3 * CLI_MAX_SIZES]; /* Table 4 with the most pattern counts */
    size_t n = 0;
    for (size_t i = 0; i < cells->count && n < sizeof sizes / sizeof *sizes; i++) {
        const cli_cell *cell = &cells->at[i];
        double error = cli_cell_error(cell, method);
        if (cell->table == groups[group].table && !(groups[group].held_out && cell->fitted) &&
            !isnan(error))
            sizes[n++] = fabs(error);
    }
    double median = nn_median(sizes, n);
    return (cli_errors){groups[group].key, groups[group].title, n, median, n ? sizes[n - 1] : NAN};
}

/* ---- This machine ---- */

typedef struct {
    const cli_cell *cell;
    const cli_method *method;
    nn_layout_kind layout;
    cli_measurement *measurement;
} measure_job;

static arch_status measure_cell(arch_node *node, void *arg)
{
    const measure_job *job = arg;
    nn_bench_result result;
    ARCH_TRY(bench(job->cell, job->method, job->layout, &result));
    if (arch_node_id(node) == 0)
        *job->measurement =
            (cli_measurement){result, {arch_grid_rows(node), arch_grid_columns(node)}};
    return ARCH_OK;
}

static arch_options options_for(const cli_method *method, cli_grid grid)
{
    return (arch_options){.rows = grid.rows, .columns = grid.columns, .workers = method->workers};
}

/* A run for each layout and grid, so that each starts with all the memory. */
static arch_status measure_contenders(cli_cell *cell, const cli_method *method)
{
    const struct {
        nn_layout_kind layout;
        cli_grid grid;
        bool enters;
    } contenders[] = {
        {NN_LAYOUT_SPREAD, method->grid, true},
        {NN_LAYOUT_REPLICATED, {ARCH_AUTO, ARCH_AUTO}, true},
        {NN_LAYOUT_SPREAD, {ARCH_AUTO, ARCH_AUTO}, multiplies_as_asked(method, NN_LAYOUT_SPREAD)},
        {NN_LAYOUT_REPLICATED, {1, 1}, cell->online && arch_rank_count() == 1},
    };
    for (size_t i = 0; i < sizeof contenders / sizeof *contenders; i++) {
        if (!contenders[i].enters)
            continue;
        cli_measurement got = {0};
        arch_options options = options_for(method, contenders[i].grid);
        measure_job job = {cell, method, contenders[i].layout, &got};
        ARCH_TRY(skip_if_too_large(cell, arch_run(&options, measure_cell, &job)));
        if (i == 0)
            cell->spread = got;
        if (multiplies_as_asked(method, job.layout) &&
            got.result.mcups > cell->fastest.result.mcups)
            cell->fastest = got;
    }
    return ARCH_OK;
}

arch_status cli_cells_measure(cli_cells *cells, const cli_method *method)
{
    for (size_t i = 0; i < cells->count; i++) {
        cli_cell *cell = &cells->at[i];
        cli_progress("measuring %zu of %zu: Table %d, %s, %zu patterns%s", i + 1, cells->count,
                     cell->table, cli_cell_layers(cell).text, cell->patterns,
                     cell->online ? ", on-line" : "");
        ARCH_TRY(measure_contenders(cell, method));
    }
    return ARCH_OK;
}

/* ---- Where the figures came from ---- */

/* The processor's name, or where Linux gives none, its architecture. */
static json_t *cpu_name(void)
{
    char line[256], name[128] = "";
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !*name && fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %127[^\n]", name) != 1)
            *name = '\0';
    if (file)
        (void)fclose(file);
    struct utsname host;
    return cli_json_text(*name || uname(&host) != 0 ? name : host.machine);
}

typedef struct {
    cli_precision_kind precision;
    json_t *setting;
} host_job;

static arch_status describe_host(arch_node *node, void *arg)
{
    host_job *job = arg;
    if (arch_node_id(node) != 0)
        return ARCH_OK;
    nn_machine machine = nn_machine_of(node);
    job->setting = cli_machine_json(&machine, NN_LAYOUT_SPREAD, job->precision);
    json_object_del(job->setting, "layout");
    cli_json_set(&job->setting, "cpu", cpu_name());
    cli_json_set(&job->setting, "blas", cli_json_text("ARCH " ARCH_VERSION));
    return ARCH_OK;
}

arch_status cli_method_describe(const cli_method *method, json_t **setting)
{
    host_job job = {method->precision, NULL};
    arch_options options = options_for(method, method->grid);
    arch_status status = method->measures ? arch_run(&options, describe_host, &job) : ARCH_OK;
    if (!method->measures)
        job.setting = json_pack("{so ss}", "grid",
                                json_sprintf("%dx%d", method->grid.rows, method->grid.columns),
                                "precision", cli_precisions[method->precision]);
    cli_json_set(&job.setting, "machine", cli_json_text(method->machine.name));
    cli_json_set(&job.setting, "version", json_string(ARCH_VERSION));
    *setting = job.setting;
    if (status == ARCH_OK && !*setting && cli_speaks())
        return ARCH_FAIL(ARCH_ENOMEM, "no memory to describe the machine");
    return status;
}
